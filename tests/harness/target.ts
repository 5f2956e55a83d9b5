import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Received {
  method: string;
  url: string;
  headers: http.IncomingHttpHeaders;
  body: string;
}

/** An HTTP server on loopback that keeps what it was sent. It closes when the test ends. */
export async function httpTarget(answer: (request: Received, response: http.ServerResponse) => unknown) {
  const received: Received[] = [];
  const server = http.createServer(async (message, response) => {
    const request = { method: message.method ?? '', url: message.url ?? '', headers: message.headers, body: await text(message) };
    received.push(request);
    await answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, received };
}

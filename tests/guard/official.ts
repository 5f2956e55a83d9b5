import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { WebStandardStreamableHTTPServerTransport, createMcpHandler } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import { build } from '../fixtures/official-server.mjs';
import type { Era } from '../harness/mcp';

/** Serves `fixtures/official-server.mjs` on loopback, in one era alone. The legacy one keeps sessions. */
export async function officialHttpServer(era: Era) {
  const [sessions, received] = [new Map<string, WebStandardStreamableHTTPServerTransport>(), [] as http.IncomingHttpHeaders[]];
  const handler = createMcpHandler(() => build(handler.notify), { legacy: 'reject' });
  const legacy = async (request: Request) => {
    const id = request.headers.get('mcp-session-id');
    if (id) return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 });
    const transport: WebStandardStreamableHTTPServerTransport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => void sessions.set(id, transport),
    });
    await build().connect(transport);
    return transport.handleRequest(request);
  };
  const server = http.createServer(async (message, response) => {
    received.push(message.headers);
    const body = message.method === 'POST' ? await buffer(message) : undefined;
    const request = new Request('http://localhost/mcp', { method: message.method, headers: message.headers as Record<string, string>, body });
    const reply = await (era === 'legacy' ? legacy(request) : handler.fetch(request));
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).flushHeaders();
    for await (const chunk of reply.body ?? []) response.write(chunk);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const restart = () => {
    sessions.clear();
    server.closeAllConnections();
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`, received, restart };
}

import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Polls until `probe` gives something truthy, and returns that. */
export async function until<T>(what: string, probe: () => T | Promise<T>, ms = 30_000): Promise<NonNullable<T>> {
  const end = Date.now() + ms;
  do {
    const value = await probe();
    if (value) return value;
    await sleep(40);
  } while (Date.now() < end);
  throw new Error(`gave up after ${ms} ms waiting for ${what}`);
}

// The kernel hands its own ports, from 32768 up, to anyone, even between a probe and the server's start. So each worker
// walks through a range of its own below them.
const PORTS_EACH = 1000;
const firstPort = 20_000 + Number(process.env.VITEST_POOL_ID ?? 0) * PORTS_EACH;
let turn = randomInt(PORTS_EACH);

export function freePort(): Promise<number> {
  return until('a free port', async () => {
    const port = firstPort + (turn++ % PORTS_EACH);
    const probe = net.createServer().listen(port, '127.0.0.1');
    return once(probe, 'listening').then(() => once(probe.close(), 'close').then(() => port), () => undefined);
  });
}

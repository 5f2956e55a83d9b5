import fs from 'node:fs';
import { expect, test } from 'vitest';
import { type Client, httpTarget, stockConfig, stockGate, until } from '../harness';

async function ship({ agent, operator, id }: { agent: Client; operator: Client; id: string }, mode: string) {
  const waiting = agent.call(id, 'ship', { count: 1, mode }, 60);
  await operator.approve(await operator.nextPending());
  return waiting;
}

/** A zombie has stopped too: a container's first process may never collect it. */
const isRunning = (pid: string) => fs.existsSync(`/proc/${pid}`) && !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
const grandchildOf = (file: string) => until('the effect', () => fs.existsSync(file) && fs.readFileSync(file, 'utf8')) as Promise<string>;

test('a command gets its request on stdin and only the environment that was named, less its secrets', async () => {
  const config = stockConfig();
  Object.assign(config.operations['stock.ship'].write, { env: { CARRIER_KEY: '${KEY}' } });
  const gate = await stockGate({ config, env: { KEY: 'hunter2-hunter2', OTHER: 'x' } });
  const { result, proposal } = await ship(gate, 'echo');
  const seen = { version: 1, left: 50 };
  expect(result.request).toEqual({ input: { item: 'bolts' }, args: { count: 1, mode: 'echo' }, seen, pin: 1, claim: proposal.id });
  expect(result.env).toEqual({ PATH: process.env.PATH, CARRIER_KEY: '[secret]' });
  expect((await gate.operator.send('GET', `/cases/${gate.id}/receipt`)).text).not.toContain('hunter2');
});

test("a command's ending decides the outcome, whatever it printed", async () => {
  const gate = await stockGate();
  expect(await ship(gate, 'prose')).toMatchObject({ status: 'done', result: { output: 'Shipped.' } });
  expect(await ship(gate, 'refuse')).toMatchObject({ status: 'failed', message: expect.stringContaining('exited with 3: the carrier is on strike') });
  expect((await ship(gate, 'die')).status).toBe('unknown');
});

test('a large result reaches its caller whole, and the log keeps an excerpt', async () => {
  const gate = await stockGate();
  expect((await ship(gate, 'large')).result.manifest).toHaveLength(200_000);
  expect((await gate.operator.send('GET', `/cases/${gate.id}/receipt`)).text.length).toBeLessThan(50_000);
});

test('a time-out kills the command and what it started', async () => {
  const gate = await stockGate({ timeout: '5s' });
  expect((await ship(gate, 'hang')).status).toBe('unknown');
  const grandchild = await grandchildOf(gate.site.path('grandchild.pid'));
  await expect.poll(() => isRunning(grandchild), { timeout: 5000 }).toBe(false);
});

test('stopping the gate stops a running command and what it started', async () => {
  const { site, gate, agent, operator, id } = await stockGate();
  await operator.approve((await agent.call(id, 'ship', { count: 1, mode: 'hang' })).proposal);
  const grandchild = await grandchildOf(site.path('grandchild.pid'));
  await gate.stop();
  await expect.poll(() => isRunning(grandchild), { timeout: 5000 }).toBe(false);
});

async function httpGate(status: (mode: string) => number) {
  const target = await httpTarget(({ body, headers }, response) => {
    response.writeHead(status(JSON.parse(body).mode), { location: '/elsewhere' }).end(JSON.stringify({ sawKey: headers.authorization }));
  });
  const http = {
    url: `${target.url}/items/{args.mode}/ship`,
    query: { note: '{args.mode}' },
    headers: { authorization: 'Bearer ${KEY}' },
    body: { count: '{args.count}', mode: '{args.mode}', label: '{args.count} of {input.item}' },
  };
  const operations = { ...stockConfig().operations, 'stock.ship': { write: { http } } };
  return { target, ...(await stockGate({ config: { operations }, env: { KEY: 'hunter2-hunter2' } })) };
}

test('an HTTP operation encodes each value for its place, and never reads one as a template', async () => {
  const gate = await httpGate(() => 200);
  const mode = '../a?b=c#${KEY} {pin}';
  const { result, proposal } = await ship(gate, mode);
  const [request] = gate.target.received;
  const url = new URL(request.url, gate.target.url);
  expect(url.pathname.split('/').map(decodeURIComponent)).toEqual(['', 'items', mode, 'ship']);
  expect([...url.searchParams]).toEqual([['note', mode]]);
  expect(JSON.parse(request.body)).toEqual({ count: 1, mode, label: '1 of bolts' });
  expect(request.headers).toMatchObject({ authorization: 'Bearer hunter2-hunter2', 'idempotency-key': proposal.id });
  expect(result).toEqual({ sawKey: 'Bearer [secret]' });
  expect(await ship(gate, '..')).toMatchObject({ status: 'failed', message: expect.stringContaining('nothing was sent') });
  expect(gate.target.received).toHaveLength(1);
});

test.each([
  ['409', 'failed'],
  ['503', 'unknown'],
  ['307', 'unknown'],
])('an HTTP write that is answered %s is %s and is sent once', async (code, status) => {
  const gate = await httpGate(Number);
  expect((await ship(gate, code)).status).toBe(status);
  expect(gate.target.received).toHaveLength(1);
});

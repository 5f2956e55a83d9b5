// Damages valid messages, in their bytes and in their values. Any of them may be refused; none may break the gate.
//   FUZZ_RUNS=100000 FUZZ_SEED=7 npx vitest run tests/faults/fuzz
import { expect, test } from 'vitest';
import { type Json, Site, seeded } from '../harness';

const RUNS = Number(process.env.FUZZ_RUNS ?? 250);
const random = seeded(Number(process.env.FUZZ_SEED ?? 1));
const timeout = 90_000 + RUNS * 100;

const VALUES: unknown[] = [null, true, -1, 1e308, 2 ** 63, '', '\u0000', '\ud83d', '9999-12-31T23:59:59Z', '0001-01-01T00:00:00Z', 'é'.repeat(5000), [], [[]], {}, { '': {} }];
const PIECES = ['"', '\\', '{', '}', '[', ']', ',', ':', '\\u', '1e999', '-', '\n', '\ufeff', '99999999999999999999'];

function damageValue(value: Json): Json {
  if (typeof value !== 'object' || !value || random.below(6) === 0 || !Object.keys(value).length) return random.pick(VALUES);
  const [copy, key] = [structuredClone(value), random.pick(Object.keys(value))];
  copy[key] = random.below(8) === 0 ? undefined : damageValue(value[key]);
  return copy;
}

function damage(message: object): string {
  if (random.below(3)) return JSON.stringify(damageValue(message));
  const text = JSON.stringify(message);
  const at = random.below(text.length);
  return text.slice(0, at) + random.pick(PIECES) + text.slice(at + random.below(4));
}

/** Gives how many were taken and how many were not, so that a test can see that it reached both. */
async function fuzz(url: string, token: string | undefined, messages: object[]) {
  const tally = { taken: 0, refused: 0 };
  for (let run = 0; run < RUNS; run++) {
    const body = damage(random.pick(messages));
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
    const reply = await fetch(url, { method: 'POST', headers, body });
    const text = await reply.text();
    expect(reply.status, `${body.slice(0, 2000)} gave ${text}`).toBeLessThan(500);
    tally[reply.ok && !text.includes('"error"') ? 'taken' : 'refused']++;
  }
  expect(Math.min(tally.taken, tally.refused)).toBeGreaterThan(0);
}

const limits = { calls_per_minute: 100_000_000 };
const time = '2026-12-25T03:00:00Z';
const alert = { status: 'firing', labels: { alertname: 'Errors', service: 'shop' }, annotations: { summary: 'Many' }, startsAt: time, endsAt: time, fingerprint: 'f' };

test.each([
  ['alertmanager', { version: '4', groupKey: '{}:{service="shop"}', status: 'firing', commonLabels: alert.labels, groupLabels: alert.labels, alerts: [alert] }],
  ['session', { state: { session_id: 's1', cwd: '/srv', model: 'm', provider: 'anthropic', models: ['m', 'n'] }, event: { kind: 'failure', failure: 'rate_limit', timestamp: time } }],
])('no damaged %s delivery breaks the gate', { timeout }, async (source, message) => {
  const site = new Site({ limits });
  const token = await site.token('alerts', '--role', 'reporter');
  await fuzz(`${(await site.start()).url}/api/v1/ingest/${source}`, token, [message]);
});

test('no damaged JSON-RPC message breaks the gate', { timeout }, async () => {
  const { gate, agent } = await new Site({ limits, wait: '10ms' }).startWithPeople();
  const id = await agent.open('incident', { service: 'shop' });
  const rpc = (method: string, params: object) => ({ jsonrpc: '2.0', id: 1, method, params });
  const args = { hypothesis: 'The pool is full.', evidence: ['Errors rose.'] };
  await fuzz(`${gate.url}/mcp`, agent.token, [
    rpc('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'fuzz', version: '1' } }),
    rpc('tools/list', { cursor: 'x' }),
    rpc('tools/call', { name: 'call_tool', arguments: { case: id, tool: 'record_hypothesis', args }, _meta: { progressToken: 1 } }),
    rpc('tools/call', { name: 'open_case', arguments: { playbook: 'incident', input: { service: 'shop' } } }),
    { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1, reason: 'x' } },
  ]);
});

import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { type Client, stockGate } from '../harness';
import { memoryGate } from './stage';

const ship = (client: Client, id: string, count: number, headers: Record<string, string>, wait = 0) =>
  client.send('POST', `/cases/${id}/tools/ship?wait=${wait}`, { count }, headers);

test('a key makes one proposal and one effect, however often and whenever it is sent', async () => {
  const { site, gate, agent, operator, id } = await stockGate();
  const headers = { 'idempotency-key': randomUUID() };
  const replies = await Promise.all([1, 2, 3].map(() => ship(agent, id, 5, headers)));
  expect(new Set(replies.map((reply) => reply.text)).size).toBe(1);
  expect(replies.map((reply) => reply.headers.get('idempotent-replayed')).sort()).toEqual(['false', 'true', 'true']);

  const waiting = ship(agent, id, 5, headers, 60);
  await operator.approve(replies[0].json.proposal);
  expect((await waiting).json.status).toBe('done');
  await gate.stop();
  await gate.start();
  expect((await ship(agent, id, 5, headers)).json).toMatchObject({ status: 'done', proposal: { id: replies[0].json.proposal.id } });
  expect([site.effects().length, await operator.pending()]).toEqual([1, []]);
});

test('a key belongs to one caller and one call, and a refusal does not spend it', async () => {
  const { agent, operator, id } = await stockGate();
  const headers = { 'idempotency-key': randomUUID() };
  expect((await ship(agent, id, 5000, headers)).json.status).toBe('refused');
  const { proposal } = (await ship(agent, id, 5, headers)).json;
  expect(await ship(agent, id, 6, headers)).toMatchObject({ status: 409, json: { code: 'IDEMPOTENCY_KEY_REUSED' } });
  expect((await ship(operator, id, 5, headers)).json.proposal.id).not.toBe(proposal.id);
  for (const key of ['short', 'x'.repeat(201)]) expect((await ship(agent, id, 5, { 'idempotency-key': key })).status).toBe(428);
});

test('a call planned on a stale surface is refused, unless it is the retry of the call that made it stale', async () => {
  const { agent, operator, open } = await memoryGate();
  const id = await open();
  const tools = (headers = {}) => agent.send('GET', `/cases/${id}/tools`, undefined, headers);
  const propose = (headers: Record<string, string>) => agent.send('POST', `/cases/${id}/tools/propose_mitigation`, { action: 'recycle', rationale: 'It fits.' }, headers);
  const tag = (await tools()).headers.get('etag')!;
  const look = { 'idempotency-key': randomUUID() };
  const inspect = async () => (await agent.send('POST', `/cases/${id}/tools/inspect_incident`, {}, look)).text;
  const first = await inspect();
  expect((await tools({ 'if-none-match': tag })).status).toBe(304);

  const headers = { 'if-match': tag, 'idempotency-key': randomUUID() };
  const { json } = await propose(headers);
  expect([json.status, (await propose(headers)).json, await inspect()]).toEqual(['pending', json, first]);
  await operator.reject(json.proposal, 'Not now.');
  expect(await agent.tools(id)).toContain('propose_mitigation');
  expect(await propose({ 'if-match': tag })).toMatchObject({ status: 412, json: { code: 'STALE_SURFACE' } });
  expect((await propose({ 'if-match': (await tools()).headers.get('etag')! })).status).toBe(200);
});

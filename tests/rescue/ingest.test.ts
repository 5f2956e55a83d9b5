import { expect, test } from 'vitest';
import { type Json, Site, httpTarget } from '../harness';
import { rescueGate } from './stage';

test("Relay's bodies block a session, and its agent reads the handoff in a reply", async () => {
  const { reporter, agent, handOff, prepare, site } = await rescueGate();
  const report = (body: object) => reporter.post('/ingest/session', body);
  await report({ state: { session_id: 's1', model: 'claude-opus-5', provider: 'anthropic', models: ['claude-opus-5', 'claude-sonnet-5', 'gpt-5.6-sol', 'local'] } });
  expect((await report({ event: { kind: 'failure', failure: 'something_else' } })).status).toBe('running');
  const { case: id, ...reply } = await report({ event: { hook_event_name: 'StopFailure', matcher: 'rate_limit', timestamp: 'yesterday' } });
  expect(reply).toEqual({ accepted: true, events: 2, status: 'blocked', handoff: null });
  expect((await prepare(id, 'claude-sonnet-5')).alternatives).toEqual(['gpt-5.6-sol', 'wait']);
  expect((await agent.call(id, 'get_routes')).result.routes[3]).toMatchObject({ id: 'local', provider_headroom: null, fits_session_context: null });

  await handOff(id, 'gpt-5.6-sol');
  expect((await report({ state: {} })).handoff).toMatchObject({ stage: 'ready', target: 'gpt-5.6-sol', command: null });
  expect(await report({ event: { kind: 'session_started', model: { id: 'gpt-5.6-sol' } } })).toMatchObject({ status: 'running', handoff: { stage: 'resumed' } });
  expect((await agent.call(id, 'get_session')).result.active_provider).toBe('openai');

  const kinds = (await agent.call(id, 'get_events', { since_id: 2 })).result.events.map((event: Json) => event.kind);
  expect(kinds).toEqual(['handoff_proposed', 'handoff_approved', 'handoff_executed', 'session_started', 'session_resumed']);
  const { timeline } = (await agent.call(id, 'get_replay')).result;
  expect(timeline).toContainEqual(expect.objectContaining({ actor: 'olga', what: 'Approved prepare_handoff' }));
  expect((await agent.call(id, 'get_replay', { limit: 2 })).result.timeline).toHaveLength(2);

  const receipt = site.write('receipt.json', (await agent.send('GET', `/cases/${id}/receipt`)).text);
  const verified = await site.cli(['verify', receipt, '--key', site.write('key.pub', await site.must('key'))]);
  expect(verified.status, verified.stdout + verified.stderr).toBe(0);
});

test('a cause is read from any of its fields, and a model that is overloaded cools alone', async () => {
  const { reporter, prepare } = await rescueGate();
  for (const [n, cause] of [{ error: 'overloaded' }, { error: { type: 'overloaded' } }, { error_type: 'overloaded' }].entries()) {
    const { case: id } = await reporter.post('/ingest/session', { state: { session_id: `s${n}`, model: 'claude-opus-5' }, event: { kind: 'StopFailure', ...cause } });
    expect((await prepare(id, 'nowhere')).alternatives).toEqual(['claude-sonnet-5', 'gpt-5.6-sol', 'wait']);
  }
});

test('a block is announced once, however often it is reported or retried', async () => {
  const pager = await httpTarget((_, response) => response.end());
  const { reporter } = await rescueGate({}, { config: { notify: { pager: { webhook: { url: pager.url } } } } });
  const report = (kind: string, failure?: string) => reporter.post('/ingest/session', { event: { session_id: 's1', cwd: '/srv/app', kind, failure } });
  for (const kind of ['failure', 'failure', 'turn_started', 'failure', 'turn_completed']) await report(kind, 'rate_limit');
  await report('failure', 'context_overflow');
  const texts = () => pager.received.map(({ body }) => JSON.parse(body)).map(({ title, text }) => `${title}. ${text}`).sort();
  await expect.poll(texts).toEqual(['a full context window', 'a rate limit'].map((cause) => `Coding session blocked: app. Its model stopped on ${cause}.`));
});

test('racing reports make one case for each session and lose no event', async () => {
  const { reporter, operator } = await rescueGate();
  const replies = await Promise.all(Array.from({ length: 40 }, (_, n) => reporter.post('/ingest/session', { event: { kind: 'tool_used', session_id: `s${n % 2}` } })));
  expect(await operator.cases('rescue')).toHaveLength(2);
  const { events } = await operator.get(`/cases/${replies[0].case}/session`);
  expect(events.map((event: Json) => event.id)).toEqual(Array.from({ length: 20 }, (_, n) => n + 1));
});

test('a bad report is refused with its cause, and sessions stay within their tenant', async () => {
  const { site, gate, reporter, operator, sessions } = await rescueGate();
  for (const [body, cause] of [
    [{}, '`state`, `event` or both'], [{ event: {} }, '`kind`'], [{ state: { model: 7 } }, '`model`'],
    [{ state: { session_id: '--dangerously-skip-permissions' } }, '`session_id`'], [{ state: { session_id: 'x'.repeat(201) } }, '`session_id`'],
  ] as const) {
    expect(await reporter.send('POST', '/ingest/session', body)).toMatchObject({ status: 400, json: { message: expect.stringContaining(cause) } });
  }
  expect((await operator.send('POST', '/ingest/session', { state: {} })).status).toBe(403);
  expect((await reporter.send('GET', '/sessions')).status).toBe(403);

  const other = gate.as(await site.token('far', '--role', 'reporter', '--tenant', 'other'));
  const { case: id } = await other.post('/ingest/session', { state: { session_id: 'theirs' } });
  expect([await sessions(), (await operator.send('GET', `/cases/${id}/session`)).status]).toEqual([[], 404]);
  expect((await operator.call(await operator.open('rescue', { session_id: 'theirs' }), 'get_session')).message).toContain('No source has reported');
});

test('check points at a route or a router that cannot be used', async () => {
  const site = new Site({ rescue: { routes: { wait: { provider: 'x' } }, airlock: { urls: ['49152'] } } });
  const { status, stderr } = await site.cli(['check']);
  expect(status).toBe(1);
  expect(stderr).toMatch(/gate's own route[^]*countersign.yaml:\d+[^]*not an address/);
});

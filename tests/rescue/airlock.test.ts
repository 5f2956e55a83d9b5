import fs from 'node:fs';
import { expect, test } from 'vitest';
import type { Json } from '../harness';
import { ID, OPUS, SOL, completed, exhausted, mockRouter, rescueGate } from './stage';

const isBlocked = (session: Json) => session.status === 'blocked';
const routes = { [OPUS]: { provider: 'anthropic', name: 'opus' }, [SOL]: { provider: 'openai', name: 'sol', context_window: 400_000 } };

test('an old router gets the target first in the chain that the user had, then a relaunch', async () => {
  const router = await mockRouter();
  const { session, hook, handOff, execute, resume, calls, sessions } = await rescueGate({ routes }, { env: { AIRLOCK_SESSION_ROUTER_URL: router.url } });
  await session(router.session);
  await hook('SessionStart', { source: 'startup' }, { AIRLOCK_SESSION_ROUTER_URL: `${router.url}/` }, router.session);
  router.log(completed('claude-opus-5', 'anthropic', { input_tokens: 10, cache_read_input_tokens: 90_000 }), exhausted());
  const blocked = await session(router.session, isBlocked);
  expect([blocked.context_tokens, blocked.checkpoint, (await sessions()).length]).toEqual([90_010, ID, 1]);

  const { proposal, result } = await handOff(blocked.case, SOL);
  expect(result).toMatchObject({ stage: 'ready', undo: 'airlock handoff set opus sonnet sol grok' });
  expect((await execute(proposal)).result).toEqual(result);
  await resume();
  expect(calls().map((call) => call.args.join(' '))).toEqual(['handoff', 'handoff set opus sol sonnet grok', `hybrid sol --resume ${ID}`]);
});

test('a new router is switched live, and has resumed only once the new model answers', async () => {
  const router = await mockRouter({ newer: true });
  const { site, session, handOff, prepare, operator, calls } = await rescueGate({ routes: {} });
  router.register(site);
  Object.assign(router.state, { rate_limit_provider_cooldowns: ['anthropic'], cooldowns: [{ scope: 'provider', provider: 'anthropic', remaining_seconds: 200 }] });
  const { case: id } = await session(router.session, isBlocked);
  expect(await prepare(id, 'vendor/new-model')).toMatchObject({ code: 'METERED_ROUTE_REQUIRES_OPT_IN', alternatives: [SOL, 'wait'] });

  router.control.refusal = 'route_cooling';
  expect(await handOff(id, SOL)).toMatchObject({ status: 'failed', message: expect.stringContaining('route_cooling') });
  router.control.refusal = '';
  expect((await handOff(id, SOL)).result).toMatchObject({ stage: 'switched', method: 'pin', command: null });
  router.log(completed('claude-haiku-4-5', 'anthropic'));
  await router.read();
  expect(await session(router.session)).toMatchObject({ active_model: SOL, handoff: { stage: 'switched' } });
  router.log(completed(SOL, 'openai', { input_tokens: 5000, cache_read_input_tokens: 4000 }));
  expect((await session(router.session, (one) => one.handoff.stage === 'resumed')).context_tokens).toBe(5000);
  expect(calls()).toEqual([]);
  expect(JSON.stringify(await operator.get(`/cases/${id}/receipt`))).not.toContain('control-secret');
});

test('a failover that works is no block, while an overflow and a passed-on limit are', async () => {
  const [first, second] = [await mockRouter(), await mockRouter({ id: '00000000000000b2', root: SOL })];
  const { session, prepare } = await rescueGate({ routes, airlock: { urls: [first.url, second.url], every: '100ms' } });
  first.state.rate_limit_cooldowns = [OPUS];
  first.log({ kind: 'rate_limit_failover_attempted', from_model: OPUS, to_model: SOL }, { ...completed(SOL, 'openai'), failover_from: OPUS });
  await first.read();
  expect((await session(first.session)).status).toBe('running');
  first.log({ kind: 'anthropic_rate_limit_passthrough' });
  await session(first.session, (one) => one.blocked_reason === 'rate_limit');

  second.log({ kind: 'upstream_context_overflow', provider: 'openai', model: SOL, status: 400, prompt_tokens: 412_300, limit_tokens: 400_000 });
  const full = await session(second.session, isBlocked);
  expect(full).toMatchObject({ blocked_reason: 'context_overflow', context_tokens: 412_300 });
  expect((await prepare(full.case, 'wait')).code).toBe('UNKNOWN_ROUTE');
});

test('event ids stay the same when the ring wraps and the gate restarts, and an agent can wait for the next', async () => {
  const router = await mockRouter();
  router.log(...Array.from({ length: 255 }, (_, n) => ({ kind: `step_${n + 1}` })));
  const { session, agent, gate } = await rescueGate({ airlock: { urls: [router.url], every: '100ms' } });
  const { case: id } = await session(router.session);
  const events = async (args: object) => (await agent.call(id, 'get_events', args)).result;
  expect(await events({ limit: 1 })).toMatchObject({ events: [{ id: 255, kind: 'step_255', source: 'airlock' }], total: 255, truncated: true });
  await gate.stop();
  await gate.start();
  const waiting = events({ since_id: 255, wait_seconds: 25 });
  await router.read();
  router.log({ kind: 'twin' }, { kind: 'twin' }, { kind: 'last' });
  expect((await waiting).events.map((event: Json) => [event.id, event.kind])).toEqual([[256, 'twin'], [257, 'twin'], [258, 'last']]);
  expect((await events({ since_id: 9, limit: 1 })).events[0].kind).toBe('step_10');
});

test('a relaunch resumes the one transcript of its folder, and its new router is the session reporting back', async () => {
  const { site, project, session, handOff, resume, calls } = await rescueGate({ routes });
  const [old, next] = [await mockRouter(), await mockRouter({ id: '00000000000000b2', root: SOL })];
  site.write(`.claude/projects/${project.replace(/[^a-zA-Z0-9]/g, '-')}/${ID}.jsonl`, '');
  const entry = old.register(site, { schema_version: 1, control_token: undefined, workdir: project });
  old.log(exhausted());
  const { case: id } = await session(old.session, isBlocked);
  fs.rmSync(entry);
  old.control.up = false;
  await session(old.session, (one) => one.status === 'ended');

  await handOff(id, SOL);
  await resume();
  expect(calls().at(-1)).toMatchObject({ args: ['hybrid', 'sol', '--resume', ID], cwd: project });
  next.register(site, { workdir: project });
  await session(old.session, (one) => one.handoff.stage === 'resumed');
});

test('the gate asks no router that a report names, and none whose owner is gone', async () => {
  const [named, orphan, live] = [await mockRouter(), await mockRouter({ id: '00000000000000b2' }), await mockRouter({ id: '00000000000000c3' })];
  const { site, reporter, sessions } = await rescueGate();
  await reporter.post('/ingest/session', { state: { session_id: 'mine', router_url: named.url } });
  orphan.register(site, { owner_pid: 2 ** 31 - 2 });
  site.write('.local/state/airlock/sessions/broken.json', '{');
  live.register(site);
  await live.read();
  expect([named.received, orphan.received]).toEqual([[], []]);
  expect((await sessions()).map((one) => one.id).sort()).toEqual([live.session, 'mine']);
});

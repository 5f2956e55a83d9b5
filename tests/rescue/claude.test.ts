import { expect, test } from 'vitest';
import { type Json, httpTarget, until } from '../harness';
import { ID, laptop, rescueGate } from './stage';

const statusLine = (more: object = {}) => JSON.stringify({
  session_id: ID, model: { id: 'claude-opus-5', display_name: 'Opus' },
  context_window: { context_window_size: 200_000, used_percentage: 50, current_usage: { input_tokens: 1000, output_tokens: 700, cache_creation_input_tokens: 9000, cache_read_input_tokens: 90_000 } },
  ...more,
});

test('the Opus limit is escaped by another model, and only a report from the session says that it resumed', async () => {
  const { limited, prepare, handOff, agent, resume, calls, project, hook } = await rescueGate();
  const id = await limited('Opus');
  expect(await prepare(id, 'gpt-5.6-sol')).toMatchObject({ code: 'UNKNOWN_ROUTE', alternatives: ['claude-sonnet-5', 'wait'] });
  expect((await prepare(id, 'opus')).code).toBe('TARGET_IS_ACTIVE_MODEL');
  expect((await prepare(id, 'claude-opus-5[1m]')).code).toBe('ROUTE_UNAVAILABLE');
  expect((await prepare(id, 'claude-fable-5-1')).code).toBe('METERED_ROUTE_REQUIRES_OPT_IN');
  expect((await prepare(id, 'sonnet', { reason: '  short      ' })).code).toBe('REASON_REQUIRED');

  expect((await handOff(id, 'claude-sonnet-5')).result).toMatchObject({ stage: 'ready', command: `cd ${project} && claude --resume ${ID} --model sonnet` });
  expect((await resume()).status).toBe(0);
  expect(calls()).toMatchObject([{ program: 'claude', args: ['--resume', ID, '--model', 'sonnet'], cwd: project }]);
  expect((await agent.call(id, 'get_session')).result).toMatchObject({ status: 'blocked', active_model: 'claude-opus-5', handoff: { stage: 'launched' } });

  const back = await hook('SessionStart', { source: 'resume', model: 'claude-sonnet-5' });
  expect(back).toMatchObject({ status: 'running', active_model: 'claude-sonnet-5', handoff: { stage: 'resumed' } });
});

test('a limit that all models share offers only the wait, which ends at the reset', async () => {
  const { limited, prepare, handOff, operator, reporter, resume, calls, hook } = await rescueGate();
  const id = await limited('session');
  expect(await prepare(id, 'claude-sonnet-5')).toMatchObject({ code: 'ROUTE_UNAVAILABLE', alternatives: ['wait'] });
  expect((await handOff(id, 'wait')).result.stage).toBe('waiting');
  expect(await hook('PostModelSwitch', { to_model: 'claude-sonnet-5' })).toMatchObject({ status: 'blocked', limit_assumed: true });
  expect((await operator.call(id, 'collect_handoff', { collector: 'early' })).code).toBe('RESET_NOT_REACHED');

  const resets_at = new Date(Date.now() + 2000).toISOString();
  await reporter.post('/ingest/session', { event: { session_id: ID, kind: 'failure', failure: 'rate_limit', resets_at } });
  expect((await resume()).status).toBe(0);
  expect(Date.now()).toBeGreaterThan(Date.parse(resets_at));
  expect(calls()).toMatchObject([{ args: ['--resume', ID] }]);
});

test('the reset is read from the error in its own time zone', async () => {
  const { hook } = await rescueGate();
  const session = await hook('StopFailure', { error: 'rate_limit', last_assistant_message: "You've hit your weekly limit · resets 3:45pm (Asia/Tokyo)" });
  expect(session).toMatchObject({ limited_until: expect.stringContaining('T06:45:00'), limit_assumed: false });
});

test('an overflow is detected, sized from the transcript, and escaped by the long window', async () => {
  const { site, hook, prepare, handOff } = await rescueGate();
  const reply = (tokens: number, more = {}) => JSON.stringify({ type: 'assistant', message: { model: 'claude-opus-5', usage: { input_tokens: 10, cache_read_input_tokens: tokens } }, ...more });
  const transcript_path = site.write('t.jsonl', [reply(100), reply(195_000), reply(5, { isSidechain: true }), reply(0, { isApiErrorMessage: true }), '{"cut'].join('\n'));
  const session = await hook('StopFailure', { error: 'invalid_request', last_assistant_message: 'Prompt is too long', transcript_path });
  expect(session).toMatchObject({ blocked_reason: 'context_overflow', context_tokens: 195_010, active_model: 'claude-opus-5' });
  expect(await prepare(session.case, 'sonnet')).toMatchObject({ code: 'CONTEXT_EXCEEDS_ROUTE_WINDOW', alternatives: ['claude-opus-5[1m]'] });
  expect((await handOff(session.case, 'claude-opus-5[1m]')).result.command).toContain("--model 'opus[1m]'");
});

test('a session that moves on by itself voids its handoff, and is never resumed', async () => {
  const { limited, prepare, execute, handOff, operator, hook, resume, calls } = await rescueGate();
  const id = await limited();
  const approved = await operator.approve((await prepare(id, 'sonnet')).proposal);
  await hook('Notification', { notification_type: 'idle_prompt' });
  expect((await operator.proposal(approved)).status).toBe('approved');
  await hook('Notification', { notification_type: 'quota_auto_resume_fired' });
  expect((await operator.reaches(approved, 'void')).code).toBe('SESSION_MOVED_ON');
  expect((await execute(approved)).status).toBe('void');
  expect((await prepare(id, 'sonnet')).code).toBe('SESSION_NOT_BLOCKED');

  await hook('StopFailure', { error: 'rate_limit', last_assistant_message: "You've hit your Opus limit" });
  await handOff(id, 'sonnet');
  expect((await hook('PostToolUse', { tool_name: 'Bash' })).handoff.stage).toBe('void');
  expect((await operator.call(id, 'collect_handoff', { collector: 'late' })).code).toBe('SESSION_RUNNING');
  expect([(await resume()).status, calls()]).toEqual([1, []]);
});

test('the route is checked again at the claim', async () => {
  const { limited, prepare, execute, operator, reporter } = await rescueGate();
  const approved = await operator.approve((await prepare(await limited(), 'sonnet')).proposal);
  await reporter.post('/ingest/session', { state: { headroom: [{ window: 'five_hour', used_percent: 100, resets_at: Math.round(Date.now() / 1000) + 3600 }] } });
  expect(await execute(approved)).toMatchObject({ status: 'void', code: 'ROUTE_UNAVAILABLE', alternatives: ['wait'] });
});

test('a session that ends closes its case, unless it was blocked', async () => {
  const { limited, hook, operator, handOff } = await rescueGate();
  const id = await limited();
  expect(await hook('SessionEnd', { reason: 'prompt_input_exit' })).toMatchObject({ status: 'ended', blocked_reason: 'rate_limit' });
  expect((await handOff(id, 'sonnet')).status).toBe('done');
  await hook('SessionStart', { source: 'resume', model: 'claude-sonnet-5' });
  await hook('SessionEnd', { reason: 'other' });
  await until('the case to close', async () => (await operator.get(`/cases/${id}`)).phase === 'closed');
  expect((await hook('SessionStart', { source: 'resume' })).case).not.toBe(id);
});

test('the status line reports headroom and context size, and shows the wrapped command', async () => {
  const { site, as, reporter, session, agent } = await rescueGate();
  const resets_at = Math.round(Date.now() / 1000) + 3600;
  const input = statusLine({ rate_limits: { five_hour: { used_percentage: 91.5, resets_at }, seven_day: { used_percentage: 40, resets_at } } });
  expect((await site.cli(['statusline', '--wrap', 'cat'], { input, env: as(reporter.token) })).stdout).toBe(input);
  const { case: id, ...known } = await session();
  expect(known).toMatchObject({ context_tokens: 100_700, context_window: 200_000 });
  const { routes } = (await agent.call(id, 'get_routes')).result;
  expect(routes[0]).toMatchObject({ is_active: true, fits_session_context: true, provider_headroom: { window: 'five_hour', used_percent: 91.5 } });
  expect((await site.cli(['statusline'], { input })).stdout).toBe('Opus · context 50% · 5h 92% · 7d 40%\n');
});

test('hooks send no prompt, tool input or reply, and end although the gate never answers', async () => {
  const [{ site }, silent] = [laptop(), await httpTarget(() => {})];
  const env = { COUNTERSIGN_URL: silent.url, COUNTERSIGN_TOKEN: 'none' };
  const secrets = Object.fromEntries(['prompt', 'tool_response', 'last_assistant_message', 'compact_summary', 'message', 'error_details', 'session_title'].map((key) => [key, 'SECRET']));
  const runs = ['UserPromptSubmit', 'PostToolUse', 'Stop', 'StopFailure'].map((hook_event_name) =>
    site.cli(['hook'], { input: JSON.stringify({ hook_event_name, session_id: ID, tool_input: { command: 'SECRET' }, ...secrets }), env }));
  runs.push(site.cli(['hook', '--new-flag', 'x'], { input: '\ufeff{}', env }), site.cli(['hook', '--connection'], { input: '[', env }));
  for (const run of await Promise.all(runs)) expect(run).toEqual({ status: 0, stdout: '', stderr: '' });
  expect(await site.cli(['statusline', '--wrap', 'echo mine'], { input: statusLine(), env })).toEqual({ status: 0, stdout: 'mine\n', stderr: '' });
  expect(silent.received.length).toBeGreaterThan(0);
  expect(JSON.stringify(silent.received)).not.toContain('SECRET');
});

test('Codex sessions join the same list', async () => {
  const { hook, sessions } = await rescueGate();
  await hook('UserPromptSubmit', { turn_id: 't1', model: 'gpt-5.6-sol', transcript_path: null });
  await hook('PostToolUse', { session_id: 'other', tool_name: 'Edit' });
  await hook('PermissionRequest', { turn_id: 't1', model: 'gpt-5.6-sol', tool_name: 'Bash' });
  expect((await sessions()).map((one: Json) => [one.client, one.waiting_for_person]).sort()).toEqual([['claude-code', false], ['codex', true]]);
});

import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../harness';
import { ID, rescueGate } from './stage';

test('a relaunch in tmux passes outside text as arguments, once, and only for a person', async () => {
  const { site, limited, handOff, agent, operator, calls } = await rescueGate({ relaunch: 'tmux' }, { env: { GATE_SECRET: 'hunter2' } });
  onTestFinished(() => void spawnSync(site.path('bin/tmux'), ['kill-server'], { env: site.env }));
  const [session_id, cwd] = ["$(echo >pwned) `echo >pwned` 'x';", site.path('#(echo >pwned);')];
  fs.mkdirSync(cwd);
  const id = await limited('Opus', { session_id, cwd });
  expect((await operator.call(id, 'relaunch_session')).code).toBe('NO_HANDOFF');
  const { command } = (await handOff(id, 'sonnet')).result;
  for (const tool of ['relaunch_session', 'collect_handoff']) expect((await agent.call(id, tool)).code).toBe('TOOL_NOT_AVAILABLE');

  expect((await operator.call(id, 'relaunch_session')).status).toBe('done');
  const [call] = await until('the client to start', () => calls().length > 0 && calls()) as ReturnType<typeof calls>;
  expect(call).toMatchObject({ program: 'claude', args: ['--resume', session_id, '--model', 'sonnet'], cwd });
  expect(call.env.TMUX).toContain(site.dir);
  expect(call.env.GATE_SECRET).toBeUndefined();
  expect((await operator.call(id, 'relaunch_session')).code).toBe('ALREADY_RELAUNCHED');

  execFileSync(site.path('bin/sh'), ['-c', command], { env: site.env, cwd: site.dir });
  expect(calls().map(({ args, cwd }) => ({ args, cwd }))).toEqual(Array(2).fill({ args: call.args, cwd }));
  expect([...fs.readdirSync(site.dir), ...fs.readdirSync(cwd)]).not.toContain('pwned');
});

test('a terminal that cannot open leaves the handoff ready', async () => {
  const { site, limited, handOff, operator, calls } = await rescueGate({ relaunch: 'terminal' });
  const id = await limited();
  await handOff(id, 'sonnet');
  expect(await operator.call(id, 'relaunch_session')).toMatchObject({ status: 'failed', message: expect.stringContaining('countersign resume') });
  for (const name of ['xterm', 'open']) fs.chmodSync(site.write(`bin/${name}`, '#!/bin/sh\n[ "$1" = -a ] && shift\nshift\nexec "$@"\n'), 0o755);
  expect((await operator.call(id, 'relaunch_session')).status).toBe('done');
  await expect.poll(calls).toMatchObject([{ args: ['--resume', ID, '--model', 'sonnet'] }]);
});

test('a gate opens no terminal unless told to, and racing collectors start one client without the token', async () => {
  const { site, limited, handOff, operator, resume, calls } = await rescueGate();
  const id = await limited();
  await handOff(id, 'sonnet');
  expect((await operator.call(id, 'relaunch_session')).message).toContain('`rescue.relaunch` is not set');
  expect((await resume('--print')).stdout).toContain(`claude --resume ${ID}`);
  fs.renameSync(site.path('bin/claude'), site.path('away'));
  expect((await resume()).stderr).toContain('`claude` is not on the PATH, so the handoff was not collected');
  fs.renameSync(site.path('away'), site.path('bin/claude'));

  const runs = await Promise.all([resume(), resume(ID), resume()]);
  expect(runs.map((run) => run.status).sort()).toEqual([0, 1, 1]);
  expect(calls()).toHaveLength(1);
  expect(calls()[0].env.COUNTERSIGN_TOKEN).toBeUndefined();
});

test('the preserve flags and the note shape the relaunch, and a fresh session reports back for the old one', async () => {
  const { site, project, limited, prepare, execute, operator, agent, reporter, resume, calls, hook, session } = await rescueGate();
  const git = (...args: string[]) => execFileSync(site.path('bin/git'), ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd: project, env: site.env, stdio: 'pipe' });
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) git(...args);
  const id = await limited();
  await reporter.post('/ingest/session', { state: { task: 'Mend the parser' } });
  const first = await operator.approve((await prepare(id, 'sonnet')).proposal);
  const edited = await operator.edit(first, { ...first.args, target: 'claude-fable-5-1', preserve_checkpoint: false, preserve_worktree: false, note: 'Be brief.' });
  const { proposal } = await agent.call(id, 'get_handoff', { proposal: first.id });
  expect([proposal.status, proposal.show.metered]).toEqual(['pending', true]);
  expect(proposal.changes.map((change: { argument: string }) => change.argument)).toEqual(['note', 'preserve_checkpoint', 'preserve_worktree', 'target']);
  await execute(await operator.approve(edited));

  expect((await resume()).status).toBe(0);
  const [{ args, cwd, env }] = calls();
  expect(args).toEqual(['--model', 'fable', 'Continue this task from an earlier session: Mend the parser Note on resuming: Be brief.']);
  expect(cwd).not.toBe(project);
  expect(fs.readdirSync(cwd)).toContain('README');
  await hook('SessionStart', { session_id: 'next', source: 'startup' }, { COUNTERSIGN_CONTINUES: env.COUNTERSIGN_CONTINUES });
  await session(ID, (old) => old.status === 'ended' && old.handoff.stage === 'resumed');
});

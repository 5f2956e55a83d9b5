import fs from 'node:fs';
import { expect, test } from 'vitest';
import { Site, until } from '../harness';
import { call, flaws, lab, labConfig, labGate, list, names } from './lab';

/** A process that has ended and that nobody has waited for yet still has an entry. */
const isAlive = (pid: string) => fs.existsSync(`/proc/${pid}/stat`) && !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));

test('a server that cannot start, or exits during initialize, is named and does not stop the others', async () => {
  const servers = { lab: lab(), missing: { command: ['no-such-program'] }, other: lab({ command: ['sh', '-c', 'mkdir -p sub; cd sub; exec "$0" "$1"', ...lab().command] }) };
  const site = new Site(labConfig({ config: { servers } }));
  site.write('broken', '');
  const { agent, operator } = await site.startWithPeople();
  expect((await list(agent)).json.error).toMatchObject({ message: expect.stringMatching(/`lab`.*exit status: 3.*licence file/), data: { code: 'SERVER_UNAVAILABLE' } });
  expect((await call(agent, 'any', {}, '/mcp/servers/missing')).gate).toMatchObject({ code: 'SERVER_UNAVAILABLE', message: expect.stringContaining('no-such-program') });
  expect((await call(agent, 'echo', { text: 'here' }, '/mcp/servers/other')).text).toBe('here');
  expect((await operator.get('/servers')).servers.map(({ state }: { state: string }) => state)).toEqual(['down', 'down', 'up']);
  fs.rmSync(site.path('broken'));
  await expect.poll(() => names(agent)).toContain('echo');
});

test.each(['crash', 'hang'])('a %s in the middle of a call is unknown, is not sent again, and ends in a restart', async (tool) => {
  const { site, agent, operator } = await labGate({ server: { timeout: '3s', tools: { [tool]: 'ask' } } });
  const [before] = (await call(agent, 'family')).text.split(' ');
  const { proposal } = (await call(agent, tool)).gate;
  await operator.approve(proposal);
  await operator.reaches(proposal, 'unknown');
  await until('the server to be back', async () => (await call(agent, 'echo', { text: 'back' })).text === 'back');
  expect(isAlive(before)).toBe(false);
  expect((await call(agent, tool)).gate.status).toBe('unknown');
  expect((await call(agent, tool)).gate.code).toBe('OUTCOME_UNKNOWN');
  expect(await names(agent)).toContain(tool);
  expect(site.effects().filter((line) => line === tool)).toHaveLength(1);
  expect(await flaws(site, operator)).toEqual([]);
});

test('floods and stray text are dropped, and a result passes up to 16 MiB and no further', async () => {
  const { agent, operator } = await labGate();
  expect((await call(agent, 'flood')).text).toBe('flooded');
  expect((await call(agent, 'large', { bytes: (16 << 20) - 100 })).text).toHaveLength((16 << 20) - 100);
  expect((await call(agent, 'large', { bytes: 17 << 20 })).gate).toMatchObject({ status: 'unknown', message: expect.stringContaining('16 MiB') });
  expect((await call(agent, 'echo', { text: 'still here' })).text).toBe('still here');
  const [{ id }] = await operator.cases();
  expect((await operator.send('GET', `/cases/${id}/receipt`)).text.length).toBeLessThan(100_000);
});

test.each(['SIGTERM', 'SIGKILL'] as const)('no child or grandchild outlives a gate that gets %s', async (signal) => {
  const { gate, agent } = await labGate();
  const pids: string[] = (await call(agent, 'family')).text.split(' ');
  expect(pids.map(isAlive)).toEqual([true, true]);
  await gate.stop(signal);
  await expect.poll(() => pids.map(isAlive)).toEqual([false, false]);
});

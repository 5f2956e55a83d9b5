import fs from 'node:fs';
import { expect, test } from 'vitest';
import { type Json, Site, demoGate, inProject, until } from '../harness';

const FILES = {
  'release.yaml': '# Ours\nsigned_artifacts: true\nrollback_window_minutes:   30  # was 20\n',
  'release.json': '\ufeff{\r\n\t"signed_artifacts": true,\r\n\t"rollback_window_minutes": 30\r\n}',
  'release.toml': '# Ours\nsigned_artifacts = true\nrollback_window_minutes = 30 # was 20\n\n[canary]\npercent = 5\n',
};
const WIDEN = { key: 'rollback_window_minutes', value: 45, reason: 'Canaries take 40 minutes.' };
const bound = (name: string, file: string) => ({ [`${name}.get`]: { read: { settings: file } }, [`${name}.set`]: { write: { settings: file } } });

async function policyGate(name: keyof typeof FILES) {
  const site = new Site({ playbooks: ['release-policy'], operations: bound('settings', name) });
  site.write(name, FILES[name]);
  const { agent, operator } = await site.startWithPeople();
  const id = await agent.open('release-policy');
  const granted = async (tool: string, args: object) => operator.approve((await agent.call(id, tool, args)).proposal);
  const apply = ({ id: proposal, digest }: Json) => agent.call(id, 'apply_change', { proposal, digest });
  return { site, agent, id, granted, apply };
}

test.each(Object.keys(FILES) as (keyof typeof FILES)[])('a change to %s and its rollback touch one value and nothing else', async (name) => {
  const { site, granted, apply } = await policyGate(name);
  fs.renameSync(site.path(name), site.path(`real-${name}`));
  fs.symlinkSync(`real-${name}`, site.path(name));
  fs.chmodSync(site.path(name), 0o640);
  expect((await apply(await granted('propose_change', WIDEN))).result).toMatchObject({ from: 30, to: 45 });
  expect(site.read(`real-${name}`)).toBe(FILES[name].replace('30', '45'));
  expect(fs.statSync(site.path(name)).mode & 0o777).toBe(0o640);
  await apply(await granted('propose_rollback', { reason: 'Canaries are quick again.' }));
  expect(site.read(name)).toBe(FILES[name]);
  expect(fs.readdirSync(site.dir).filter((file) => file.startsWith('.'))).toEqual([]);
});

test('a file that was changed by hand voids the grant, even when it is changed back', async () => {
  const { site, granted, apply } = await policyGate('release.yaml');
  const { atime, mtime } = fs.statSync(site.path('release.yaml'));
  const proposal = await granted('propose_change', WIDEN);
  site.write('release.yaml', FILES['release.yaml'].replace('30', '45'));
  fs.utimesSync(site.write('release.yaml', FILES['release.yaml']), atime, mtime);
  expect(await apply(proposal)).toMatchObject({ status: 'void', code: 'TARGET_CHANGED' });
  expect(site.read('release.yaml')).toBe(FILES['release.yaml']);
});

test('of grants in several cases for one version of the file, one applies', async () => {
  const site = new Site({ playbooks: ['release-policy'], operations: bound('settings', 'release.yaml') });
  site.write('release.yaml', FILES['release.yaml']);
  const { agent, operator } = await site.startWithPeople();
  const grants = [];
  for (const value of [41, 42, 43, 44]) grants.push(await operator.approve((await agent.call(await agent.open('release-policy'), 'propose_change', { ...WIDEN, value })).proposal));
  const answers = await Promise.all(grants.map((grant) => agent.call(grant.case, 'apply_change', { proposal: grant.id, digest: grant.digest })));
  const done = answers.filter((answer) => answer.status === 'done');
  expect(done).toHaveLength(1);
  expect(site.read('release.yaml')).toBe(FILES['release.yaml'].replace('30', done[0].result.to));
});

test('a broken or missing file is a refusal that names the cause', async () => {
  const { site, agent, id } = await policyGate('release.toml');
  site.write('release.toml', 'a = 1\nb = ');
  expect((await agent.call(id, 'propose_change', WIDEN)).message).toMatch(/`release.toml`: .* at line 2/);
  fs.rmSync(site.path('release.toml'));
  expect((await agent.call(id, 'propose_change', WIDEN)).message).toContain('cannot read it');
});

test('an example playbook runs on the same operation with no new code', async () => {
  const site = new Site({ playbooks: [inProject('playbooks/examples/spending.yaml')], operations: bound('budget', 'budget.toml') });
  site.write('budget.toml', 'ceiling = 20_000\n[limits]\nsearch = 4000 # euros\n');
  const { gate, agent } = await site.startWithPeople();
  const finance = gate.as(await site.token('fin', '--role', 'finance'));
  const { proposal } = await agent.call(await agent.open('spending', { team: 'search' }), 'set_limit', { limit: 8000 });
  await finance.approve(proposal);
  await finance.reaches(proposal, 'done');
  expect(site.read('budget.toml')).toBe('ceiling = 20_000\n[limits]\nsearch = 8000 # euros\n');
});

test("the demo's scripted agent is denied, approved, rolls back, drills and verifies", async () => {
  const { agent, operator, cases } = await demoGate();
  const id = cases['release-policy'];
  await operator.post('/demo/release-policy/play');
  for (const tool of ['propose_change', 'propose_rollback']) await operator.approve(await operator.nextPending(tool));
  const entries = await until('the last call', async () => {
    const timeline = await operator.timeline(id);
    return timeline.at(-1).tool === 'verify_receipt' ? timeline : undefined;
  }, 60_000);
  expect(entries.find((entry) => entry.kind === 'refused').summary).toContain('PROTECTED_SETTING');
  expect(entries.slice(-2).map((entry) => JSON.parse(entry.output))).toMatchObject([{ held: true }, { holds: true, runs: [{}, {}] }]);
  expect((await agent.call(id, 'export_receipt')).result).toMatchObject({ url: expect.stringContaining(id), receipt: { case: id } });
});

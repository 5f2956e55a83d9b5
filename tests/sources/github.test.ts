import { expect, test } from 'vitest';
import { type Json, Site } from '../harness';
import { against, gitHub, sha } from './github';
import { doctor, incidentOn } from './stage';

async function shop(more: object = {}) {
  const github = await gitHub();
  for (const [index, letter] of [...'abc'].entries()) github.deploy(letter, 30 - index * 10);
  const parts = await incidentOn({ sources: { github: { ...github.source, ...more } } });
  await parts.incident.escalate(['rollback_deploy']);
  const rollBack = (letter: string) => parts.incident.approved('rollback_deploy', { service: 'checkout', sha: sha(letter).slice(0, 7) });
  const propose = async (letter: string): Promise<Json> => (await parts.incident.call('rollback_deploy', { service: 'checkout', sha: sha(letter) })).proposal;
  return { ...parts, github, rollBack, propose };
}

test("the check against GitHub's document notices a wrong request and a wrong reply", () => {
  const asked = { method: 'POST', path: '/repos/a/b/deployments', query: new URLSearchParams('limit=1'), json: { ref: 7, automerge: false } };
  expect(against(asked, [201, { id: 1 }]).join('\n')).toMatch(/no parameter limit[^]*ref must be string[^]*no field automerge[^]*required property/);
});

test('deploys are listed across pages with their states, and each is compared with the release before it', async () => {
  const github = await gitHub();
  for (let n = 0; n < 230; n++) github.deploy('a', 400 - n);
  github.deploy('b', 20, ['failure']);
  github.deploy('c', 10);
  github.deploy('d', 5, ['success'], 'staging');
  const { incident } = await incidentOn({ sources: { github: github.source } });
  const { deploys, omitted } = await incident.result('list_recent_deploys', { within_minutes: 290 });
  expect(deploys.slice(0, 2)).toMatchObject([{ sha: sha('c'), service: 'checkout', author: 'octocat', summary: 'Release c', state: 'success' }, { sha: sha('b'), state: 'failure' }]);
  expect(deploys.length + omitted).toBe(121);
  expect(github.asked.flatMap(({ query }) => query.getAll('page'))).toEqual(['1', '2']);

  expect((await incident.result('inspect_deploy', { sha: 'ccccccc' })).changes).toMatch(/^Since aaaaaaa, 1 commit:\nccccccc Change c \(.*\n\nmodified pool.js[^]*\+size = 5$/);
  github.deploy('a');
  expect((await incident.result('inspect_deploy', { sha: 'aaaa' })).changes).toMatch(/^It went back from ccccccc, and so undid 1 commit/);
  expect((await incident.call('inspect_deploy', { sha: '../../../user' })).message).toContain('no recent deploy starts with');
});

test('a rollback is a deployment of the last release that went live, and a second one never brings the bad release back', async () => {
  const { github, incident, rollBack, propose } = await shop();
  github.deploy('d', 2, ['error', 'inactive']);
  github.deploy('e', 1);
  expect((await propose('e')).show).toMatchObject({ where: 'production in shop/checkout, by a new deployment', after: expect.stringMatching(/^c{40}[^]*takes back 1 commit/) });
  expect(await rollBack('e')).toMatchObject({ status: 'done', result: { sha: sha('c'), state: 'success' } });
  expect(await incident.call('rollback_deploy', { service: 'checkout', sha: 'eeee' })).toMatchObject({ code: 'NOT_LIVE' });
  await rollBack('c');
  expect(github.writes().map(({ json }) => [json.ref, json.auto_merge, json.required_contexts])).toEqual([[sha('c'), false, []], [sha('b'), false, []]]);
});

test("someone else's deployment voids the approval even before it ends, and a pipeline's failure is the rollback's", async () => {
  const { github, incident, operator, rollBack, propose } = await shop({ watch: '2s' });
  const proposal = await propose('c');
  github.deploy('d', 0, ['queued']);
  await operator.tryApprove(proposal);
  expect(await incident.agent.call(incident.id, 'rollback_deploy', proposal.args, 30)).toMatchObject({ status: 'void', code: 'TARGET_CHANGED' });
  expect(github.writes()).toEqual([]);
  github.state.ending = 'failure';
  expect(await rollBack('c')).toMatchObject({ status: 'failed', message: expect.stringContaining('ended as `failure`') });
  github.state.ending = 'in_progress';
  const slow = await propose('c');
  await operator.approve(slow);
  expect((await operator.reaches(slow, 'done')).result).toMatchObject({ state: 'in_progress', note: expect.stringContaining('did not see it finish') });
});

test('a rollback can start a workflow on its branch, with the commit as an input', async () => {
  const workflow = { file: 'deploy.yml', inputs: { commit: '$sha', target: 'production' } };
  const { github, rollBack } = await shop({ services: { checkout: { repo: 'shop/checkout', workflow } } });
  expect(await rollBack('c')).toMatchObject({ status: 'done', result: { run: 900, state: 'success' } });
  expect(github.writes()).toMatchObject([{ json: { ref: 'main', inputs: { commit: sha('b'), target: 'production' } } }]);
  github.state.ending = 'cancelled';
  expect((await rollBack('b')).message).toContain('run 901 of deploy.yml ended as `cancelled`');
});

test("a commit that lands just before the gate's own is not overwritten, and an agent's value stays out of the message", async () => {
  const github = await gitHub();
  github.state.file = `# ${'Ours. '.repeat(20)}\nbanner: none\n`;
  const settings = { repo: 'shop/checkout', path: 'config/release.yaml' };
  const { agent, operator } = await new Site({ playbooks: ['release-policy'], sources: { github: { ...github.source, settings } } }).startWithPeople();
  const id = await agent.open('release-policy');
  const change = async (value: string) => {
    const { id: proposal, digest } = await operator.approve((await agent.call(id, 'propose_change', { key: 'banner', value, reason: 'For the sale.' })).proposal);
    return agent.call(id, 'apply_change', { proposal, digest }, 30);
  };
  expect((await change('fixes #1 [skip ci]')).status).toBe('done');
  expect(github.writes()[0].json.message).toMatch(/^Change banner\n\nApproved in Countersign: \S+$/);
  github.state.beforeCommit = () => (github.state.file = 'banner: theirs\n');
  expect(await change('ours')).toMatchObject({ status: 'failed', message: expect.stringContaining('409') });
  expect(github.state.file).toBe('banner: theirs\n');
});

test('doctor names the repository, the workflow and the environment that are wrong, and only reads', async () => {
  const github = await gitHub();
  github.deploy('a');
  const repo = 'shop/checkout';
  const services = { checkout: { repo }, hidden: { repo: 'shop/hidden' }, search: { repo, workflow: { file: 'ship.yml' } }, mail: { repo, environment: 'prod' } };
  const { of } = await doctor(new Site({ sources: { github: { ...github.source, services } } }));
  const expected = [/^ok: checkout runs aaaaaaa/, /^trouble: .*404.*Deployments on shop\/hidden/, /^trouble: .*search.workflow.file/, /^warning: mail has no successful deployment to prod/, /^untried/];
  expect(of('GitHub')).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  expect(github.writes()).toEqual([]);
});

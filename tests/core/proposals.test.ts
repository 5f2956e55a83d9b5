import { expect, test } from 'vitest';
import { approving, stockGate } from '../harness';

test('a waiting call gets what the person edited, and is told what changed', async () => {
  const { site, agent, operator, id } = await stockGate();
  const waiting = agent.call(id, 'ship', { count: 10 }, 60);
  const first = await operator.nextPending();
  expect(first).toMatchObject({ show: { before: 50, after: 40 }, args: { count: 10, mode: 'normal' }, caller: 'bot', sponsor: 'olga' });
  const second = await operator.edit(first, { count: 3 });
  expect(await operator.tryApprove(first)).toMatchObject({ status: 409, json: { code: 'STALE_APPROVAL' } });
  await operator.approve(second);
  expect(await waiting).toMatchObject({
    message: expect.stringContaining('olga set `count`'),
    status: 'done',
    result: { left: 47 },
    proposal: { edited: true, changes: [{ argument: 'count', from: 10, to: 3 }] },
  });
  expect(site.effects()).toEqual(['ship 3']);
});

test('the same call joins its proposal until the caller has had the final answer', async () => {
  const { site, agent, operator, id } = await stockGate();
  const { proposal } = await agent.call(id, 'ship', '{"count":2,"mode":"normal"}');
  const again = () => agent.call(id, 'ship', '{ "mode": "normal", "count": 2 }');
  expect((await again()).proposal.id).toBe(proposal.id);
  await operator.approve(proposal);
  await operator.reaches(proposal, 'done');
  expect(await again()).toMatchObject({ status: 'done', proposal: { id: proposal.id } });
  expect((await again()).status).toBe('pending');
  expect(site.effects()).toEqual(['ship 2']);
});

test("a rejection's reason reaches the waiting agent", async () => {
  const { site, agent, operator, id } = await stockGate();
  const waiting = agent.call(id, 'ship', { count: 1 }, 60);
  await operator.reject(await operator.nextPending(), 'Wrong address.');
  expect(await waiting).toMatchObject({ status: 'rejected', message: 'olga rejected `ship`: Wrong address.' });
  expect(site.effects()).toEqual([]);
});

test('racing approvals of racing proposals never ship more than a rule allows', async () => {
  const { site, agent, operator, id } = await stockGate({ playbook: (text) => text.replace('    pin: seen.version\n', '') });
  const proposals = await Promise.all([30, 31, 32].map(async (count) => (await agent.call(id, 'ship', { count })).proposal));
  await Promise.all([...proposals, ...proposals].map(operator.tryApprove));
  const statuses = async () => (await Promise.all(proposals.map(operator.proposal))).map((card) => card.code ?? card.status).sort();
  await expect.poll(statuses).toEqual(['NOT_ENOUGH', 'NOT_ENOUGH', 'done']);
  expect(site.effects()).toHaveLength(1);
});

test('a held grant runs once, however many execute it at once', async () => {
  const { site, agent, operator, id } = await stockGate({ playbook: approving('by: operator, hold: 1m') });
  const { proposal } = await agent.call(id, 'ship', { count: 1 });
  await operator.approve(proposal);
  const execute = () => agent.call(id, 'execute', { proposal: proposal.id, digest: proposal.digest });
  const answers = await Promise.all(Array.from({ length: 6 }, execute));
  expect(answers.map((answer) => answer.result)).toEqual(Array(6).fill({ version: 2, left: 49 }));
  expect(site.effects()).toEqual(['ship 1']);
});

test('a grant is void at its claim if an approver has lost the role', async () => {
  const { site, gate, agent, id } = await stockGate({ playbook: approving('by: lead, hold: 1m') });
  const { proposal } = await agent.call(id, 'ship', { count: 1 });
  await gate.as(await site.token('lena', '--role', 'lead')).approve(proposal);
  await site.token('lena', '--role', 'operator');
  expect(await agent.call(id, 'execute', { proposal: proposal.id, digest: proposal.digest })).toMatchObject({ status: 'void', code: 'NOT_ALLOWED' });
  expect(site.effects()).toEqual([]);
});

test('a proposal that nobody decides expires and ends the wait', async () => {
  const { agent, id } = await stockGate({ playbook: approving('by: operator, within: 300ms') });
  expect((await agent.call(id, 'ship', { count: 1 }, 60)).status).toBe('expired');
});

test('refusals are on the timeline, under the name of whoever was refused', async () => {
  const { agent, operator, id } = await stockGate();
  await agent.call(id, 'ship', { count: 51 });
  await agent.call(id, 'count');
  expect((await operator.timeline(id)).slice(1)).toMatchObject([
    { kind: 'refused', actor: 'bot', tool: 'ship', summary: expect.stringContaining('NOT_ENOUGH') },
    { kind: 'called', actor: 'bot', actor_kind: 'agent', tool: 'count', output: expect.stringContaining('"left": 50') },
  ]);
});

test('the gate calls a periodic tool itself, and offers it to nobody', async () => {
  const watcher = `
  watch_stock:
    every: 200ms
    in: [picking]
    observe: stock.get
    require: { SOME_LEFT: { that: seen.left == 0, else: Not yet. } }
    then: packed
`;
  const { site, agent, operator, id } = await stockGate({ playbook: (text) => text + watcher });
  expect((await agent.call(id, 'watch_stock')).code).toBe('TOOL_NOT_AVAILABLE');
  expect((await operator.get(`/cases/${id}`)).phase).toBe('picking');
  site.write('stock.json', '{"version":2,"left":0}');
  await expect.poll(async () => (await operator.get(`/cases/${id}`)).phase).toBe('packed');
});

import { expect, test } from 'vitest';
import { ledgerSite } from '../faults/ledger';
import { until } from '../harness';

test('a backup made under load restores whole, and what was open in it cannot run a second time', async () => {
  const { site, payments } = await ledgerSite();
  const { agent, operator } = await site.startWithPeople();
  const id = await agent.open('ledger');
  const { proposal } = await agent.call(id, 'pay', { amount: 0 });
  let [busy, amount] = [true, 0];
  const load = [1, 2, 3].map(async () => {
    const own = await agent.open('ledger');
    while (busy) await operator.approve((await agent.call(own, 'pay', { amount: ++amount })).proposal);
  });
  await until('some load', () => payments().length > 10);
  const paidBefore = payments().slice(0, 5);
  await site.must('backup', 'backups/monday');
  busy = false;
  await Promise.all(load);
  await operator.approve(proposal);
  await operator.reaches(proposal, 'done');

  const fresh = (await ledgerSite()).site;
  fresh.configure({ ...JSON.parse(site.read('countersign.yaml')), database: fresh.database });
  await fresh.must('restore', site.path('backups/monday'));
  const restored = (await fresh.start()).as(operator.token);
  expect(await fresh.must('key')).toBe(await site.must('key'));
  expect(await restored.cases()).toHaveLength(4);
  for (const { claim } of paidBefore) expect((await restored.proposal({ id: claim })).votes).toHaveLength(1);
  expect(await restored.proposal(proposal)).toMatchObject({ status: 'void', code: 'RESTORED' });
  expect((await restored.tryApprove(proposal)).status).toBe(409);
  expect(new Set(payments().map(({ claim }) => claim)).size).toBe(payments().length);
});

test('neither backup nor restore overwrites anything', async () => {
  const { site } = await ledgerSite();
  await site.token('olga');
  await site.must('backup', 'copy');
  await expect(site.must('backup', 'copy')).rejects.toThrow('already exists');
  await expect(site.must('restore', 'copy')).rejects.toThrow('already holds');
  await expect(site.must('restore', 'nowhere')).rejects.toThrow('is not a backup');
});

test('a database that was put back by other means has its open proposals voided, once', async () => {
  const { site } = await ledgerSite();
  const { gate, agent, operator } = await site.startWithPeople();
  const id = await agent.open('ledger');
  const old = (await agent.call(id, 'pay', { amount: 1 })).proposal;
  await gate.stop();
  await site.must('restore', '--already-restored');
  await gate.start();
  const fresh = (await agent.call(id, 'pay', { amount: 2 })).proposal;
  await gate.stop();
  await gate.start();
  expect([(await operator.proposal(old)).status, (await operator.proposal(fresh)).status]).toEqual(['void', 'pending']);
});

import { expect, onTestFinished, test } from 'vitest';
import { ledgerSite } from '../faults/ledger';
import { sleep, stockGate, until } from '../harness';
import { createDatabase, sql, startPostgres } from '../harness/postgres.mjs';

test('an approval on one replica wakes a caller on another, also when notifications are lost', async () => {
  const { site, agent, operator, id } = await stockGate();
  const elsewhere = (await site.start()).as(operator.token);
  for (const count of [1, 2]) {
    const waiting = agent.call(id, 'ship', { count }, 600);
    const proposal = await elsewhere.nextPending();
    if (count === 2) sql(site.database, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'LISTEN%' AND datname = current_database()");
    await elsewhere.approve(proposal);
    expect((await waiting).status).toBe('done');
  }
  expect(site.effects()).toEqual(['ship 1', 'ship 2']);
});

test('calls that race through two replicas are all recorded, in one chain', async () => {
  const { site } = await ledgerSite();
  const { agent, operator } = await site.startWithPeople();
  const [elsewhere, id] = [(await site.start()).as(agent.token), await agent.open('ledger')];
  await Promise.all(Array.from({ length: 40 }, (_, index) => (index % 2 ? agent : elsewhere).call(id, 'note', { text: String(index) })));
  expect(new Set((await operator.timeline(id)).slice(1).map(({ input }) => input)).size).toBe(40);
});

test('with three replicas a deadline is applied once, and a periodic tool is called once a beat', async () => {
  const playbook = (text: string) => `${text.replace('{ by: operator }', '{ by: operator, within: 1s }')}  beat: { every: 1s, in: [picking] }\n`;
  const { site, agent, operator, id } = await stockGate({ playbook });
  await Promise.all([site.start(), site.start()]);
  await agent.call(id, 'ship', { count: 1 });
  const started = Date.now();
  const beats = async () => (await operator.timeline(id)).filter(({ tool, at }) => tool === 'beat' && Date.parse(at) >= started);
  await until('four beats', async () => (await beats()).length >= 4);
  expect((await beats()).length).toBeLessThanOrEqual(Math.ceil((Date.now() - started) / 1000) + 1);
  expect((await operator.timeline(id)).filter(({ kind }) => kind === 'expired')).toHaveLength(1);
});

test('a lost database means refusals and then recovery, never an unrecorded action', async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const { site, payments } = await ledgerSite({ database: createDatabase(postgres.server) });
  const { gate, agent, operator } = await site.startWithPeople();
  const { proposal } = await agent.call(await agent.open('ledger'), 'pay', { amount: 1 });

  postgres.crash();
  const [approval, ready] = await Promise.all([operator.tryApprove(proposal), fetch(`${gate.url}/readyz`)]);
  expect([approval.json.code, ready.status, payments()]).toEqual(['STORE_UNAVAILABLE', 503, []]);

  postgres.start();
  await until('the approval to be taken', async () => (await operator.tryApprove(proposal)).status === 200 || sleep(200));
  await operator.reaches(proposal, 'done');
  expect(payments()).toHaveLength(1);
});

test('migrate moves a SQLite gate to PostgreSQL with its tokens, proposals and receipts', async () => {
  const { site, gate, agent, operator, id } = await stockGate({ config: { database: undefined } });
  await agent.call(id, 'ship', { count: 1, mode: 'nul \u0000 and 你好' });
  const { proposal } = await agent.call(id, 'ship', { count: 2 });
  const before = (await operator.get(`/cases/${id}/receipt`)).records;
  site.configure({ ...JSON.parse(site.read('countersign.yaml')), database: site.database });
  expect((await site.cli(['migrate', ...site.flags])).stderr).toContain('another gate is serving');

  await gate.stop();
  await site.must('migrate');
  expect((await site.cli(['migrate', ...site.flags])).stderr).toContain('already holds');
  await gate.start();
  expect((await operator.get(`/cases/${id}/receipt`)).records).toEqual(before);
  await operator.approve(proposal);
  await operator.reaches(proposal, 'done');
  expect(sql(site.database, "SELECT COUNT(*) FROM proposals WHERE status = 'done'")).toBe('1');
});

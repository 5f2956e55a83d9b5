import { expect, test } from 'vitest';
import { stockGate } from '../harness';

test('retention erases the bodies of a closed case, keeps its chain, and leaves an open case alone', async () => {
  const { site, agent, operator, id } = await stockGate({ config: { retention: '500ms' } });
  const open = await agent.open('stock', { item: 'nuts' });
  for (const each of [id, open]) await operator.reject((await agent.call(each, 'ship', { count: 1, mode: 'to a private address' })).proposal, 'No.');
  await operator.call(id, 'close');
  const receipt = async (each: string) => (await operator.send('GET', `/cases/${each}/receipt`)).text;
  await expect.poll(() => receipt(id)).not.toContain('private address');
  expect(await receipt(open)).toContain('private address');

  const run = await site.cli(['verify', site.write('receipt.json', await receipt(id)), '--key', site.write('key', await site.must('key'))]);
  expect(run).toMatchObject({ status: 0, stdout: expect.stringContaining('longer than the retention of 500ms') });
  expect((await operator.timeline(id)).map(({ kind }) => kind)).toEqual(['opened', 'proposed', 'rejected', 'called', 'moved', 'erased']);
});

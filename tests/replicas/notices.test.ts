import { expect, test } from 'vitest';
import { stockGate } from '../harness';
import { receiver, states } from '../notify/receiver';

test('three replicas send each notice and each withdrawal once', async () => {
  // A slow service, so that every replica looks at the outbox while a notice is on the way.
  const hook = await receiver((_, response) => setTimeout(() => response.end(), 300));
  const { site, operator, agent, id } = await stockGate({ config: { notify: { hook: { webhook: { url: hook.url } } } } });
  await Promise.all([site.start(), site.start()]);
  const answers = await Promise.all([1, 2, 3, 4, 5].map((count) => agent.call(id, 'ship', { count })));
  await expect.poll(() => states(operator, 'hook')).toEqual(Array(5).fill('sent'));
  await Promise.all(answers.map(({ proposal }) => operator.reject(proposal, 'no')));
  await expect.poll(() => states(operator, 'hook')).toEqual(Array(5).fill('withdrawn'));
  expect(hook.bodies().map(({ event }) => event)).toEqual([...Array(5).fill('notice'), ...Array(5).fill('withdrawn')]);
});

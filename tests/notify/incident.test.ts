import { expect, test } from 'vitest';
import { Site } from '../harness';
import { receiver, states } from './receiver';

test('a storm of 500 alerts for one service is one notice', async () => {
  const hook = await receiver();
  const notify = { hook: { webhook: { url: hook.url } }, later: { webhook: { url: hook.url }, after: '1ms' } };
  const { site, gate, operator } = await new Site({ notify }).startWithPeople();
  const reporter = gate.as(await site.token('alertmanager', '--role', 'reporter'));
  const alert = (pod: number) => ({ status: 'firing', labels: { service: 'checkout', severity: 'page', alertname: 'Slow', pod: `${pod}` } });
  const deliver = (count: number) => reporter.post('/ingest/alertmanager', { groupKey: 'checkout', alerts: Array.from({ length: count }, (_, pod) => alert(pod)) });
  const [first] = await Promise.all(Array.from({ length: 20 }, (_, index) => deliver(25 * (index + 1))));
  await expect.poll(() => states(operator, 'hook')).toEqual(['sent']);
  expect(hook.bodies()).toMatchObject([{ kind: 'incident', title: 'Incident: checkout (page)', text: 'Slow', url: `${gate.url}/cases/${first.case}` }]);
  expect(await states(operator, 'later')).toEqual([]);
});

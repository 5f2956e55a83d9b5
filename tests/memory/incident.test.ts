import { expect, test } from 'vitest';
import { demoGate } from '../harness';
import { Incident } from '../incident/stage';
import { CERTIFY } from './stage';

test('a closed incident with a measured outcome goes to review, and is then recalled in triage', async () => {
  const { site, gate, agent, operator, reviewer, cases } = await demoGate();
  const open = async () => new Incident(agent, operator, await operator.open('incident', { service: 'checkout-api' }));
  const [first, untouched, next] = [new Incident(agent, operator, cases.latency), await open(), await open()];
  await first.result('record_hypothesis', { hypothesis: 'A pricing deploy exhausted the database pool.', evidence: ['The pool is full.'] });
  await first.escalate(['rollback_deploy']);
  await first.approved('rollback_deploy', { service: 'pricing-svc', sha: 'a3f21c9' });

  await operator.call(untouched.id, 'override_recovery', { reason: 'It passed.' });
  await untouched.approved('resolve_incident');
  expect((await operator.call(untouched.id, 'skip_postmortem', { reason: 'Nothing was done.' })).phase).toBe('closed');

  await first.verdict();
  await first.result('declare_mitigated', { evidence: 'Rolled back.' });
  await first.approved('resolve_incident');
  expect(await first.approved('draft_postmortem', { markdown: '# It broke' })).toMatchObject({ phase: 'closed', result: { text: '# It broke' } });
  const { memories } = await reviewer.get('/memories?state=pending_review');
  expect(memories).toMatchObject([{ action: 'rollback_deploy', summary: expect.stringContaining('Roll back pricing-svc'), verdict: 'recovered', people: ['operator'] }]);

  const recall = () => next.result('recall_memory', { symptom: 'Checkouts are slow and the database pool is exhausted' });
  expect((await recall()).abstained).toBe('NO_ELIGIBLE_MEMORY');
  const review = (await reviewer.post(`/memories/${memories[0].id}/case`)).case;
  const involved = gate.as(await site.token('operator', '--role', 'operator', '--role', 'reviewer'));
  expect((await involved.call(review, 'review_memory', CERTIFY)).code).toBe('INDEPENDENT_REVIEW_REQUIRED');
  await reviewer.call(review, 'review_memory', CERTIFY);
  expect((await recall()).selected).toBe(memories[0].id);
  expect((await operator.get(`/cases/${first.id}`)).reported.memory).toMatchObject({ state: 'active', by: 'reviewer' });
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { Site, demoGate, freePort, httpTarget, until } from '../harness';
import { CERTIFY, REVOKE, memoryGate, postmortem } from './stage';

test('on a real Prometheus, a measured success is recalled only between its certification and its revocation', async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const stage = await memoryGate({ prometheus: `http://${address}` });
  const { agent, operator, reviewer, person, inspect, site } = stage;
  const service = await httpTarget((_, response) => response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4' }).end(`latency_ms{service="checkout"} ${stage.world.latency()}\n`));
  const scrape_configs = [{ job_name: 'checkout', static_configs: [{ targets: [new URL(service.url).host] }] }];
  const config = site.write('prometheus.yml', JSON.stringify({ global: { scrape_interval: '1s' }, scrape_configs }));
  const prometheus = spawn('prometheus', [`--config.file=${config}`, `--storage.tsdb.path=${site.path('tsdb')}`, `--web.listen-address=${address}`], { stdio: 'ignore' });
  onTestFinished(async () => void (prometheus.kill('SIGKILL') && (await once(prometheus, 'exit'))));
  await until('three scrapes', () => service.received.length > 2, 60_000);

  const [id, recurrence] = [await stage.open(), await stage.open('v2.4.7')];
  expect(await inspect(id)).toMatchObject({ authority: 'agent', candidates: [], recommended: null, abstained: 'NO_SIMILAR_MEMORY' });
  const { proposal } = await stage.propose(id);
  expect(proposal.show).toMatchObject({ failing_now: [expect.stringContaining('latency of checkout is 1400')], thresholds: ['latency of checkout: at most 300'] });
  const both = ['--role', 'operator', '--role', 'reviewer'];
  const [approver, applier, sponsor] = [await person('ada', ...both), await person('abe', ...both), await person('olga', ...both)];
  expect((await stage.apply(id, proposal, approver, applier)).status).toBe('done');
  expect([site.effects(), (await inspect(id)).authority]).toEqual([['recycle'], 'gate']);

  const { memory, ...assessed } = await stage.assess(id, 'not_recovered');
  expect(assessed).toMatchObject({ verdict: 'recovered', agrees: false });
  expect(await reviewer.get(`/memories/${memory.id}`)).toMatchObject({ verdict: 'recovered', people: ['abe', 'ada', 'olga'], evidence: { assessment: { classification: 'not_recovered' } } });
  expect(await inspect(recurrence)).toMatchObject({ recommended: null, candidates: [{ id: memory.id, codes: ['LIFECYCLE_PENDING_REVIEW', 'INDEPENDENT_REVIEW_REQUIRED'] }] });
  for (const involved of [approver, applier, sponsor]) expect((await involved.call(id, 'review_memory', CERTIFY)).code).toBe('INDEPENDENT_REVIEW_REQUIRED');
  expect((await agent.call(id, 'review_memory', CERTIFY)).code).toBe('TOOL_NOT_AVAILABLE');

  expect((await reviewer.call(id, 'review_memory', CERTIFY)).status).toBe('done');
  expect((await agent.call(id, 'recall_reviewed_memory')).result.selected).toBe(memory.id);
  expect((await inspect(recurrence)).recommended).toMatchObject({ id: memory.id, action: 'recycle' });
  const citing = (await stage.propose(recurrence, 'recycle', [memory.id])).proposal;
  await operator.approve(citing);

  expect((await reviewer.call(id, 'review_memory', REVOKE)).status).toBe('done');
  expect(await operator.proposal(citing)).toMatchObject({ status: 'void', code: 'CITATION_WITHDRAWN' });
  expect(await agent.tools(id)).not.toContain('recall_reviewed_memory');
  expect((await stage.propose(recurrence, 'restart', [memory.id])).code).toBe('CITATION_NOT_ELIGIBLE');
  for (const each of [id, recurrence]) expect(await stage.verifiedReceipt(each)).toContain('DATA_QUALITY');
  expect(site.effects()).toEqual(['recycle']);
});

test('a cited memory that stops being eligible with no revocation is caught at the claim', async () => {
  const stage = await memoryGate();
  const cited = await stage.certified(postmortem({ fields: 'date: 2026-01-01\n' }));
  const id = await stage.open();
  const { proposal } = await stage.propose(id, 'recycle', [cited]);
  await stage.certified(postmortem({ fields: 'outcome: failed\n' }));
  expect(await stage.apply(id, proposal)).toMatchObject({ status: 'void', code: 'CITATION_NOT_ELIGIBLE' });
  expect(stage.site.effects()).toEqual([]);
});

test('with nothing configured, the playbook recalls and says why it cannot act', async () => {
  const { agent } = await new Site().startWithPeople();
  const id = await agent.open('mitigation', { service: 'checkout', service_version: 'a3f21c9', symptom: 'slow' });
  expect((await agent.call(id, 'inspect_incident')).result).toMatchObject({ candidates: [], allowed_actions: {} });
  expect((await agent.call(id, 'propose_mitigation', { action: 'x', rationale: 'why not' })).message).toContain('`mitigations.apply`, which is not bound');
});

test("the demo's scripted agent cites the governed pick, and the recurrence learns from its case", async () => {
  const { agent, operator, reviewer, cases } = await demoGate();
  const recommended = async () => (await agent.call(cases.recurrence, 'inspect_incident')).result.recommended.id;
  await operator.post('/demo/recall/play');
  const proposal = await operator.nextPending('propose_mitigation');
  expect(proposal.args.cites).toEqual(['mem_12']);
  await operator.approve(proposal);
  await operator.call(cases.recall, 'apply_mitigation', { proposal: proposal.id, digest: proposal.digest });
  const { id } = await until('a pending memory', async () => (await reviewer.get('/memories?state=pending_review')).memories[0], 45_000);
  expect(await recommended()).toBe('mem_12');
  await until('the review', async () => (await reviewer.tools(cases.recall)).includes('review_memory'));
  await reviewer.call(cases.recall, 'review_memory', CERTIFY);
  expect(await recommended()).toBe(id);
});

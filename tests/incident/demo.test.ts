import { expect, test } from 'vitest';
import { type Json, demoGate, until } from '../harness';
import { Incident } from './stage';

test('half-measures do not add up to a recovery, and each case has its own shop', async () => {
  const { agent, operator, cases } = await demoGate();
  const again = async () => new Incident(agent, operator, await operator.open('incident', { service: 'checkout-api' }));
  const [patched, cured] = [new Incident(agent, operator, cases.latency), await again()];
  await cured.escalate(['rollback_deploy']);
  await cured.approved('rollback_deploy', { service: 'pricing-svc', sha: 'a3f2' });
  expect((await cured.call('rollback_deploy', { service: 'pricing-svc', sha: 'a3f2' })).code).toBe('NOT_LIVE');

  await patched.escalate(['rollback_deploy', 'toggle_feature_flag', 'scale_service', 'drain_region']);
  await patched.approved('rollback_deploy', { service: 'notify-worker', sha: '77bd004' });
  const { proposal } = await patched.approved('toggle_feature_flag', { key: 'pricing.per_item_discounts', enabled: false });
  expect(proposal.show.blast_radius).toMatchObject(['pricing-svc (tier 1, payments), which reads the flag', expect.stringContaining('checkout-api'), expect.stringContaining('edge-gateway')]);
  await patched.approved('drain_region', { region: 'eu-west-1' });
  for (const replicas of [6, 12, 24]) await patched.approved('scale_service', { service: 'catalog-db', replicas });
  expect((await patched.result('verify_recovery')).verdict).toBe('inconclusive');

  expect([(await patched.verdict()).verdict, (await cured.verdict()).verdict]).toEqual(['not_recovered', 'recovered']);
  const newestError = async (incident: Incident) => (await incident.result('search_logs', { service: 'pricing-svc', query: 'error' })).lines[0].at;
  expect(Date.now() - Date.parse(await newestError(cured))).toBeGreaterThan(8000);
  expect((await patched.call('declare_mitigated', { evidence: 'It is better.' })).code).toBe('NOT_RECOVERED');

  // Any further action starts the window again, however healthy the curves are.
  await cured.escalate(['scale_service']);
  await cured.approved('scale_service', { service: 'notify-worker', replicas: 3 });
  expect((await cured.result('verify_recovery')).reason).toMatch(/too early/);
});

test('the scripted agents reach the postmortem, even when the person picks the wrong fix', async () => {
  const { operator, cases } = await demoGate();
  const picks = { [cases.latency]: 'Roll back pricing-svc', [cases.certificate]: 'Roll back edge-gateway' };
  for (const scenario of ['latency', 'certificate']) await operator.post(`/demo/${scenario}/play`);
  await until('both cases to close', async () => {
    for (const card of (await operator.pending()).filter((card) => card.case in picks)) {
      await operator.approve(card.tool === 'ask_operator' ? await operator.edit(card, { ...card.args, choice: picks[card.case] }) : card);
    }
    return (await operator.cases('incident')).every((one) => one.phase === 'closed');
  }, 170_000);
  const effects = async (id: string) => (await operator.timeline(id)).filter((entry) => entry.effect).map((entry) => entry.tool);
  expect(await effects(cases.latency)).toEqual(['rollback_deploy', 'publish_status_update']);
  expect(await effects(cases.certificate)).toEqual(['rollback_deploy', 'renew_certificate', 'publish_status_update']);
}, 180_000);

test('reads are marked as such, outside text is marked untrusted, and every panel has curves', async () => {
  const { agent, operator, cases } = await demoGate();
  const { tools } = await agent.get(`/cases/${cases.latency}/tools`);
  const having = (hint: string) => tools.filter((tool: Json) => tool.annotations[hint]).map((tool: Json) => tool.name);
  const quoting = ['get_incident_overview', 'search_logs', 'list_recent_deploys', 'inspect_deploy', 'get_incident_timeline'];
  expect(having('untrustedContentHint')).toEqual(expect.arrayContaining(quoting));
  expect(having('readOnlyHint')).toEqual(expect.arrayContaining([...quoting, 'query_metrics', 'get_service_topology', 'verify_recovery']));
  expect(having('readOnlyHint')).not.toContain('request_escalation');
  for (const panel of ['errors', 'errors_lately', 'latency', 'traffic']) {
    const { result } = await new Incident(agent, operator, cases.latency).panel(panel);
    expect(result.series[0]).toMatchObject({ name: 'checkout-api', points: expect.arrayContaining([[expect.any(Number), expect.any(Number)]]) });
  }
});

// The playbook on a gate with nothing, or only a catalogue, configured.
import { expect, test } from 'vitest';
import { type Json, Site, inProject } from '../harness';
import { Incident } from './stage';

async function bare(config: object = {}) {
  const { agent, operator } = await new Site(config).startWithPeople();
  return new Incident(agent, operator, await operator.open('incident', { service: 'api' }));
}

test("the playbook's example cases pass", async () => {
  const run = await new Site().cli(['test', inProject('playbooks/incident.yaml')]);
  expect(run.status, run.stdout + run.stderr).toBe(0);
});

test('with nothing bound, people and an agent can still take an incident to its end', async () => {
  const incident = await bare();
  expect(await incident.result('get_incident_overview')).toMatchObject({ actions_you_can_ask_for: [], health: expect.stringContaining('Unknown') });
  expect((await incident.result('get_service_topology')).services).toMatchObject([{ name: 'api' }]);
  expect((await incident.call('request_escalation', { rationale: 'Bad deploy.', intended_actions: ['rollback_deploy'] })).code).toBe('NOT_CONNECTED');
  const update = await incident.approved('publish_status_update', { draft: 'Down.' }, { draft: 'The API is slow.' });
  expect(update.result).toMatchObject({ text: 'The API is slow.', where: expect.stringContaining('no status page') });
  expect(await incident.result('verify_recovery')).toMatchObject({ verdict: 'inconclusive', what_to_do: expect.stringContaining('override_recovery') });
  expect((await incident.call('declare_mitigated', { evidence: 'Trust me.' })).code).toBe('NOT_RECOVERED');
  await incident.operator.call(incident.id, 'override_recovery', { reason: 'I restarted it and checked by hand.' });
  expect((await incident.approved('resolve_incident')).result.verdict).toBe('inconclusive');
  expect((await incident.approved('draft_postmortem', { markdown: 'It needed a restart.' })).phase).toBe('closed');
});

test('the timeline comes in pages, and folds repeats', async () => {
  const incident = await bare();
  for (let i = 0; i < 160; i++) await incident.call('get_service_topology');
  await incident.call('record_hypothesis', { hypothesis: 'A leak.', evidence: ['Memory climbs.'] });
  const first = await incident.result('get_incident_timeline');
  expect(first.entries).toMatchObject([{ what: 'Opened the case' }, { actor: 'bot', times: 149 }]);
  const second = await incident.result('get_incident_timeline', { from: first.next_from });
  expect([second.next_from, second.entries[1].detail]).toEqual([null, expect.stringContaining('A leak.')]);
});

test('blast radius follows callers through a cycle, and says when a service is not listed', async () => {
  const echo = (reply: object) => ({ command: ['echo', JSON.stringify(reply)] });
  const incident = await bare({
    services: { db: { tier: 1, owner: 'data' }, api: { calls: ['db', 'web'] }, web: { tier: 2, calls: ['api'] }, mail: {} },
    operations: { 'replicas.get': { read: echo({ replicas: 2 }) }, 'replicas.set': { write: echo({}) } },
  });
  await incident.escalate(['scale_service']);
  const reach = async (service: string): Promise<Json> => (await incident.call('scale_service', { service, replicas: 3 })).proposal.show.blast_radius;
  expect(await reach('db')).toEqual(['db (tier 1, data)', 'api, which depends on it', 'web (tier 2), which depends on it']);
  expect(await reach('cache')).toEqual([expect.stringContaining('Unknown')]);
});

const prometheus = { sources: { prometheus: { url: 'http://127.0.0.1:9090' } } };

test.each([
  [{ services: { api: { calls: ['databse'] }, database: {} } }, 'did you mean `database`'],
  [{ services: { api: { recovery_window: '1s' } } }, 'the shortest window'],
  [{ metrics: { rps: { max: 5 } }, services: { api: { metrics: { rps: { min: 9 } } } } }, '`min` no more than `max`'],
  [{ ...prometheus, metrics: { rps: { max: 5 } } }, 'has no `query`'],
  [{ ...prometheus, metrics: { rps: { query: 'up{job=$service}' } } }, 'must stand between quotes'],
  [{ ...prometheus, metrics: { rps: { query: 'up{zone="$region"}' } } }, 'must also match every region'],
  [{ sources: { prometheus: { url: 'localhost:9090' } } }, 'http or https'],
])('check points at a mistake in the catalogue: %j', async (config, message) => {
  const run = await new Site(config).cli(['check']);
  expect([run.status, run.stderr]).toEqual([1, expect.stringContaining(message)]);
  expect(run.stderr).toMatch(/countersign\.yaml:\d+/);
});

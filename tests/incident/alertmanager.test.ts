// The deliveries are captures from Alertmanager 0.25. `story.test.ts` has the real one.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { type Json, Site, fixture } from '../harness';
import { Incident } from './stage';

const capture = (name: string): Json => JSON.parse(fs.readFileSync(fixture(`alertmanager/${name}.json`), 'utf8'));

function firingAt(startsAt: string) {
  const group = capture('firing');
  return { ...group, alerts: [{ ...group.alerts[0], startsAt }] };
}

async function receiver() {
  const site = new Site();
  const token = await site.token('alerts', '--role', 'reporter');
  const { gate, agent, operator } = await site.startWithPeople();
  const send = (body: unknown) => gate.as(token).send('POST', '/ingest/alertmanager', body);
  const deliver = async (body: unknown): Promise<string> => (await gate.as(token).post('/ingest/alertmanager', body)).case;
  const report = async (id: string) => (await operator.get(`/cases/${id}`)).reported.alertmanager;
  return { gate, agent, operator, send, deliver, report };
}

test('thirty deliveries at once make one case and one report, which a crash does not lose', async () => {
  const { gate, operator, deliver } = await receiver();
  const ids = await Promise.all(Array.from({ length: 30 }, () => deliver(capture('from-prometheus-firing'))));
  await gate.stop('SIGKILL');
  await gate.start();
  expect(new Set(ids).size).toBe(1);
  expect(await operator.cases()).toMatchObject([{ title: 'checkout: checkout errors at 0.3', input: { service: 'checkout', severity: 'critical' } }]);
  expect((await operator.timeline(ids[0])).map((entry) => entry.kind)).toEqual(['opened', 'reported']);
});

test('later deliveries update the case, and resolving neither opens nor closes one', async () => {
  const { operator, deliver, report } = await receiver();
  expect([await deliver(capture('resolved')), await operator.cases()]).toEqual([null, []]);
  const search = await deliver(capture('grouped'));
  expect(await deliver(capture('grouped-mixed'))).toBe(search);
  expect(await report(search)).toMatchObject({ status: 'firing', firing: 2, resolved: 1 });
  const db = await deliver(capture('firing'));
  await deliver(capture('resolved'));
  expect((await report(db)).status).toBe('resolved');
  expect((await operator.cases()).map((one) => one.phase)).toEqual(['triage', 'triage']);
  expect(await report(await deliver(capture('truncated')))).toMatchObject({ firing: 2, omitted: 3 });
});

test('a reminder does not reopen a false alarm, and an alert that starts anew does', async () => {
  const { agent, operator, deliver } = await receiver();
  const first = await deliver(firingAt('2026-01-01T10:00:00.123456789Z'));
  await new Incident(agent, operator, first).approved('close_false_alarm', { reason: 'A planned import.' });
  expect(await deliver(firingAt('2026-01-01T11:00:00.123456789+01:00'))).toBe(first);
  const next = await Promise.all([1, 2, 3].map(() => deliver(firingAt('2026-01-02T10:00:00Z'))));
  expect(new Set([first, ...next]).size).toBe(2);
});

test('an alert that starts anew joins an incident under way, but is not buried in a postmortem', async () => {
  const { agent, operator, deliver } = await receiver();
  const first = await deliver(firingAt('2026-01-01T10:00:00Z'));
  expect(await deliver(firingAt('2026-01-01T10:05:00Z'))).toBe(first);
  await operator.call(first, 'override_recovery', { reason: 'Checked by hand.' });
  await new Incident(agent, operator, first).approved('resolve_incident');
  await deliver(firingAt('2026-01-02T10:00:00Z'));
  expect((await operator.cases()).map((one) => one.phase).sort()).toEqual(['postmortem', 'triage']);
});

test('a group of 3,000 alerts with long texts, unknown fields and no service label is one small report', async () => {
  const { operator, deliver, report } = await receiver();
  const alert = (i: number) => ({ status: 'firing', labels: { job: 'node', pod: `p${i}` }, annotations: { summary: 'é'.repeat(400) }, values: { B: 1e20 } });
  const id = await deliver({ groupKey: '{}:{}', orgId: 1, commonLabels: null, alerts: Array.from({ length: 3000 }, (_, i) => alert(i)) });
  expect(await report(id)).toMatchObject({ firing: 3000, omitted: 2990, alerts: { length: 10 } });
  expect(await operator.cases()).toMatchObject([{ input: { service: 'node' } }]);
});

test('only a reporter may deliver, and what is not a group is refused', async () => {
  const { gate, agent, operator, send } = await receiver();
  const statuses = [gate.as(), agent, operator].map(async (caller) => (await caller.send('POST', '/ingest/alertmanager', capture('firing'))).status);
  expect(await Promise.all(statuses)).toEqual([401, 403, 403]);
  expect((await send({ alerts: [] })).json.message).toContain('groupKey');
  expect([(await send('not json')).status, (await send({ ...capture('firing'), pad: 'x'.repeat(5 << 20) })).status]).toEqual([400, 413]);
  expect(await operator.cases()).toEqual([]);
});

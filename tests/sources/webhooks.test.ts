// Grafana's, PagerDuty's and Datadog's deliveries are written from each vendor's documentation.
import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { type Json, Site } from '../harness';
import { Incident } from '../incident/stage';
import { receiver, states } from '../notify/receiver';
import { datadogEvent, grafanaGroup, pagerDutyEvent } from './deliveries';

const SECRET = 'example-secret';
const hmac = (text: string, secret = SECRET) => createHmac('sha256', secret).update(text).digest('hex');
const SIGNED = { grafana: { secret: '${SECRET}' }, pagerduty: { secret: 'an-older-secret, ${SECRET}' } };

async function listening(config: object = { sources: SIGNED }) {
  const site = new Site(config, { SECRET });
  const token = await site.token('alerts', '--role', 'reporter');
  const { gate, agent, operator } = await site.startWithPeople();
  const signed = (source: string, body: string, headers: Record<string, string>) => gate.as().send('POST', `/ingest/${source}`, body, headers);
  const pagerduty = (event: unknown, secret = SECRET) => {
    const body = typeof event === 'string' ? event : JSON.stringify(event, null, 1);
    return signed('pagerduty', body, { 'x-pagerduty-signature': `v1=${'0'.repeat(64)},v1=${hmac(body, secret)}` });
  };
  const send = (source: string, body: unknown) => gate.as(token).send('POST', `/ingest/${source}`, body);
  const deliver = async (source: string, body: unknown): Promise<string> => (await gate.as(token).post(`/ingest/${source}`, body)).case;
  const reported = async (id: string): Promise<Json> => (await operator.get(`/cases/${id}`)).reported;
  return { site, gate, agent, operator, signed, pagerduty, send, deliver, reported };
}

test('a storm of 500 alerts from four senders is one incident and one notification, and fires until its last alert ends', async () => {
  const hook = await receiver();
  const { operator, deliver, reported } = await listening({ notify: { hook: { webhook: { url: hook.url } } } });
  const alert = (n: number, isOver = false): [string, object] =>
    n % 4 === 0 ? ['pagerduty', pagerDutyEvent(isOver ? 'resolved' : 'triggered', { id: `P${n}` })]
    : n % 4 === 1 ? ['datadog', datadogEvent(isOver ? 'Recovered' : 'Triggered', { cycle: `c${n}`, title: `Monitor ${n}` })]
    : [n % 4 === 2 ? 'grafana' : 'alertmanager', grafanaGroup(isOver ? 'resolved' : 'firing', `group ${n}`)];
  const numbers = Array.from({ length: 500 }, (_, n) => n);
  const ids = await Promise.all(numbers.map((n) => deliver(...alert(n))));
  expect([new Set(ids).size, (await operator.cases()).length]).toEqual([1, 1]);
  const storm = { status: 'firing', others: { firing: 124, resolved: 0, oldest: { length: 10 } } };
  expect(await reported(ids[0])).toMatchObject({ alertmanager: storm, grafana: storm, pagerduty: storm, datadog: storm });
  expect(JSON.stringify(await reported(ids[0])).length).toBeLessThan(8000);

  await Promise.all(numbers.filter((n) => n % 4 === 1 && n !== 201).map((n) => deliver(...alert(n, true))));
  expect((await reported(ids[0])).datadog).toMatchObject({ status: 'firing', title: 'Monitor 201', others: { firing: 0, resolved: 124 } });
  await deliver(...alert(201, true));
  expect((await reported(ids[0])).datadog.status).toBe('resolved');
  await expect.poll(() => states(operator, 'hook')).toEqual(['sent']);
  expect(hook.bodies()).toMatchObject([{ kind: 'incident' }]);
});

test('other services, and alerts that name none, get incidents of their own', async () => {
  const { deliver } = await listening();
  const scopes = ['service:checkout', 'service:Checkout', 'service:search', 'host:a', 'host:b'];
  const ids: string[] = [];
  for (const scope of scopes) ids.push(await deliver('datadog', datadogEvent('Triggered', { scope, cycle: scope })));
  expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2, 3, 4]);
});

test("PagerDuty's events follow one incident, survive a crash, and are not undone by a late repeat", async () => {
  const { gate, operator, pagerduty, reported } = await listening();
  const id = (await pagerduty(pagerDutyEvent('triggered'))).json.case;
  await gate.stop('SIGKILL');
  await gate.start();
  expect(await operator.cases()).toMatchObject([{ id, input: { service: 'checkout', title: 'Checkout errors', severity: 'high' } }]);
  await pagerduty(pagerDutyEvent('acknowledged', { assignees: [{ summary: 'On-call engineer' }] }), 'an-older-secret');
  expect((await reported(id)).pagerduty).toMatchObject({ id: 'PINC001', status: 'firing', state: 'acknowledged', assignees: ['On-call engineer'] });
  await pagerduty(pagerDutyEvent('resolved'));
  await pagerduty(pagerDutyEvent('triggered'));
  expect((await reported(id)).pagerduty.status).toBe('resolved');
});

test('a closed false alarm is not opened again by its own later events, and is by a reopening', async () => {
  const { agent, operator, pagerduty } = await listening();
  const first = (await pagerduty(pagerDutyEvent('triggered'))).json.case;
  await new Incident(agent, operator, first).approved('close_false_alarm', { reason: 'A drill.' });
  for (const type of ['acknowledged', 'resolved'] as const) expect((await pagerduty(pagerDutyEvent(type))).json.case).toBe(first);
  await pagerduty(pagerDutyEvent('reopened'));
  expect((await operator.cases()).map((one) => one.phase).sort()).toEqual(['closed', 'triage']);
});

test('whatever PagerDuty signed is accepted, so that it never disables the subscription', async () => {
  const { operator, pagerduty, signed } = await listening();
  const note = { event: { event_type: 'incident.annotated', data: { type: 'incident_note', id: 'PNOTE', incident: { id: 'PINC001' } } } };
  const ownPage = pagerDutyEvent('triggered', { incident_key: 'countersign/abc' });
  for (const body of [note, ownPage, { event: { event_type: 'pagey.ping', data: { message: 'Hello' } } }, {}, 'not json']) {
    expect(await pagerduty(body)).toMatchObject({ status: 200, json: { case: null } });
  }
  const body = JSON.stringify(pagerDutyEvent('triggered'));
  const headers: Record<string, string>[] = [{}, ...['', 'v1=', 'v1=zz', `v1=${hmac(body).slice(0, 32)}`, `v1=${hmac(`${body} `)}`, `v1=${hmac(body, '')}`].map((text) => ({ 'x-pagerduty-signature': text }))];
  for (const header of headers) expect((await signed('pagerduty', body, header)).status).toBe(401);
  expect(await operator.cases()).toEqual([]);
});

test('a gate that is not set up for a delivery answers 503, so that the sender keeps it', async () => {
  const { pagerduty, send } = await listening({ playbooks: ['rescue'] });
  expect(await pagerduty(pagerDutyEvent('triggered'))).toMatchObject({ status: 503, json: { hint: expect.stringContaining('sources.pagerduty.secret') } });
  expect(await send('datadog', datadogEvent('Triggered'))).toMatchObject({ status: 503, json: { message: expect.stringContaining('incident') } });
});

test("Grafana is known by its signature, under either default header, and its alerts' secrets are masked", async () => {
  const { signed, reported } = await listening();
  // The published rule's own vector passes the check, and is then no alert group.
  const vector = { 'x-grafana-alert-signature': '82b1d029508e29b8670e0ab2124ce2d5b10f72177fbfb0d79f4ebb5563a8d52f' };
  expect([(await signed('grafana', '{"a":1}', vector)).status, (await signed('grafana', '{"a":2}', vector)).status]).toEqual([400, 401]);
  const body = JSON.stringify(grafanaGroup('firing', 'g', `${'x'.repeat(290)}${SECRET}`));
  const { grafana } = await reported((await signed('grafana', body, { 'x-grafana-alerting-signature': hmac(body) })).json.case);
  expect(grafana).toMatchObject({ status: 'firing', started_at: '2026-01-01T09:00:00.000Z', title: `${'x'.repeat(290)}[secret]` });
});

test("with a time stamp, Grafana's signature holds for five minutes", async () => {
  const { signed } = await listening({ sources: { grafana: { secret: SECRET, header: 'X-Sig', timestamp_header: 'X-At' } } });
  const [body, now] = [JSON.stringify(grafanaGroup('firing')), Math.round(Date.now() / 1000)];
  const status = async (at: number, text = `${at}:${body}`) => (await signed('grafana', body, { 'x-sig': hmac(text), 'x-at': `${at}` })).status;
  expect([await status(now), await status(now - 400), await status(now + 400), await status(now, body), await status(now, `${now - 400}:${body}`)]).toEqual([200, 401, 401, 401, 401]);
});

test("Datadog's cycle joins a trigger to its recovery, and the service may be a tag of the monitor", async () => {
  const { agent, send, deliver, reported } = await listening();
  const event = (transition: string) => datadogEvent(transition, { scope: 'host:web-1', tags: 'monitor,service:search', monitor: 12 });
  expect(await deliver('datadog', event('Recovered'))).toBeNull();
  const id = await deliver('datadog', event('Triggered'));
  expect((await agent.get(`/cases/${id}`)).input).toEqual({ service: 'search', title: 'Latency is high' });
  expect([await deliver('datadog', event('Recovered')), await deliver('datadog', event('Triggered'))]).toEqual([id, id]);
  expect((await reported(id)).datadog).toMatchObject({ status: 'resolved', monitor: '12' });
  expect((await send('datadog', { title: "Datadog's own template", body: '' })).json.message).toContain('monitor');
  expect((await agent.send('POST', '/ingest/datadog', event('Triggered'))).status).toBe(403);
});

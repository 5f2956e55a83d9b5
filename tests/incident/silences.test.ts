// Against the real Alertmanager.
import { expect, test } from 'vitest';
import { type Json, Site, httpTarget } from '../harness';
import { startAlertmanager } from './servers';
import { Incident } from './stage';

const post = (url: string, body: string) => fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body });

async function firing(labels: object[]) {
  const site = new Site({}, { TOKEN: 'hunter2hunter2' });
  const url = await startAlertmanager(site, 'route: { receiver: nobody }\nreceivers: [{ name: nobody }]');
  await post(`${url}/api/v2/alerts`, JSON.stringify(labels.map((labels) => ({ labels, annotations: { summary: 'é'.repeat(400) } }))));
  const open = async (alertmanager: object = { url }) => {
    site.configure({ sources: { alertmanager } });
    const { agent, operator } = await site.startWithPeople();
    return new Incident(agent, operator, await operator.open('incident', { service: 'checkout' }));
  };
  const silences = async () => (await fetch(`${url}/api/v2/silences`)).json() as Promise<Json[]>;
  return { site, url, open, silences };
}

test('a silence waits for a person, covers exactly its labels, and is not made twice', async () => {
  const paths = ['abc', 'a.c', '.*', 'x",alertname=~".*', 'back\\slash\\', 'two\nlines', 'café, {eu}'];
  const others = Array.from({ length: 60 }, (_, pod) => ({ alertname: 'Crash', pod: `p${pod}` }));
  const { open, silences } = await firing([...paths.map((path) => ({ alertname: 'Slow', path })), ...others]);
  const incident = await open();
  const alerts = async (labels: object) => (await incident.result('list_active_alerts', { labels })).alerts;
  expect(await incident.result('list_active_alerts')).toMatchObject({ alerts: { length: 50 }, omitted: 17 });
  for (const path of paths) expect(await alerts({ path }), path).toMatchObject([{ labels: { path }, annotations: { summary: `${'é'.repeat(300)}…` } }]);

  const args = { labels: { alertname: 'Slow', path: 'a.c' }, lasts: '2h', reason: 'Known.' };
  expect((await incident.call('silence_alert', { ...args, labels: { alertname: 'Quiet' } })).code).toBe('NOT_FIRING');
  expect([(await incident.call('silence_alert', args)).status, await silences()]).toEqual(['pending', []]);
  const { result, proposal } = await incident.approved('silence_alert', args, { lasts: '30m' });
  const [silence] = await silences();
  expect(silence).toMatchObject({ id: result.id, createdBy: 'olga', comment: `Countersign ${proposal.id}: Known.` });
  expect(Math.round((Date.parse(silence.endsAt) - Date.parse(silence.startsAt)) / 60_000)).toBe(30);
  expect((await alerts({ alertname: 'Slow' })).filter((alert: Json) => alert.silenced)).toMatchObject([{ labels: args.labels }]);
  expect((await incident.call('silence_alert', { ...args, reason: 'Again.' })).code).toBe('ALREADY_SILENCED');
});

test('a silence whose reply is lost is not resent, the person finds it, and an echoed credential goes no further', async () => {
  const { url, open, silences } = await firing([{ alertname: 'Slow' }]);
  const proxy = await httpTarget(async (request, response) => {
    if (request.method === 'GET') return response.end(await (await fetch(url + request.url)).text());
    await post(url + request.url, request.body);
    response.writeHead(502).end(`no upstream for ${request.headers.authorization}`);
  });
  const incident = await open({ url: proxy.url, headers: { Authorization: 'Bearer ${TOKEN}' } });
  const { status, message, proposal } = await incident.approved('silence_alert', { labels: { alertname: 'Slow' }, reason: 'Known.' });
  expect([status, (await silences()).length]).toEqual(['unknown', 1]);
  expect(message).toContain('no upstream for Bearer [secret]');
  const { observations } = await incident.operator.get(`/proposals/${proposal.id}/observation`);
  expect(observations[1].outcome.result.silences).toMatchObject([{ comment: expect.stringContaining(proposal.id) }]);
});

test('doctor says whether Alertmanager answers, and whether it sends its alerts anywhere', async () => {
  const { site, url } = await firing([]);
  const doctor = async (url: string) => {
    site.configure({ sources: { alertmanager: { url } } });
    return JSON.parse((await site.cli(['doctor', '--json'])).stdout).findings.filter((one: Json) => one.system === 'Alertmanager');
  };
  expect(await doctor(url)).toMatchObject([{ level: 'ok' }, { level: 'warning', hint: expect.stringContaining('init --print alertmanager') }]);
  expect(await doctor(`${url}/wrong`)).toMatchObject([{ level: 'trouble', message: expect.stringContaining('404') }]);
  site.write('countersign.token', 'unused');
  const sending = await startAlertmanager(site, (await site.cli(['init', '--print', 'alertmanager', '--url', url])).stdout);
  expect(await doctor(sending)).toMatchObject([{ level: 'ok' }]);
});

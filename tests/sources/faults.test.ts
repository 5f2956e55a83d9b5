// What every source does when its system is busy, breaks, or says too much.
import { expect, test } from 'vitest';
import type { Json } from '../harness';
import { gitHub } from './github';
import { type Answer, type Asked, doctor, incidentOn, mock } from './stage';
import { datadog, pagerDuty, slack, statuspage } from './vendors';

async function stack() {
  const [github, dog, pager, page, chat] = [await gitHub(), await datadog(), await pagerDuty(), await statuspage(), await slack()];
  for (const letter of 'ab') github.deploy(letter);
  const sources = { github: github.source, datadog: dog.source, pagerduty: pager.source, statuspage: page.source, slack: chat.source };
  return { github, dog, pager, page, chat, ...(await incidentOn({ sources })) };
}

test('a read waits as long as each vendor asks', async () => {
  const { github, dog, pager, page, incident } = await stack();
  const reset = Math.ceil(Date.now() / 1000) + 2;
  github.instead.push([403, { message: 'API rate limit exceeded' }, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': `${reset}` }]);
  dog.instead.push([429, { errors: ['Too many requests'] }, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '2' }]);
  pager.instead.push([429, { error: { message: 'Rate Limit Exceeded', code: 2020 } }, { 'ratelimit-remaining': '0', 'ratelimit-reset': '2' }]);
  page.instead.push([420, { error: 'Too many requests' }]);
  const reads = [incident.result('list_recent_deploys'), incident.result('search_logs', { service: 'all' }), incident.result('get_oncall')];
  await Promise.all([...reads, incident.call('publish_status_update', { draft: 'Soon.' })]);
  const waited = ({ asked }: { asked: Asked[] }) => asked[1].at - asked[0].at;
  expect([github.asked[1].at >= reset * 1000 - 20, waited(dog) >= 1980, waited(pager) >= 1980, waited(page) >= 980]).toEqual([true, true, true, true]);

  const tries = async (...answers: Answer[]) => {
    github.asked.length = 0;
    github.instead.splice(0, Infinity, ...answers);
    const { status, message } = await incident.call('list_recent_deploys');
    return [github.asked.length, status === 'done' ? status : message];
  };
  expect(await tries([502, '<html>'], [503])).toEqual([3, 'done']);
  expect(await tries([500], [500], [500])).toEqual([3, expect.stringContaining('500')]);
  expect(await tries([429, {}, { 'retry-after': '600' }])).toEqual([1, expect.stringContaining('try again in 600 s')]);
  expect(await tries([403, { message: 'Resource not accessible' }, { 'x-ratelimit-remaining': '4999', 'x-ratelimit-reset': `${reset}` }])).toEqual([1, expect.stringContaining('not accessible')]);
  expect(await tries([301, '', { location: dog.url }])).toEqual([1, expect.stringContaining('301')]);
});

test('a write whose reply is lost is sent once, and the person sees what the target says now', async () => {
  const { github, pager, page, chat, incident, operator } = await stack();
  await incident.escalate(['rollback_deploy']);
  const lost = async (server: { faults: { loseNextWrite: boolean } }, tool: string, args: object, operation: string): Promise<Json> => {
    server.faults.loseNextWrite = true;
    const { status, proposal } = await incident.approved(tool, args);
    expect(status).toBe('unknown');
    const { observations } = await operator.get(`/proposals/${proposal.id}/observation`);
    return observations.find((one: Json) => one.operation === operation).outcome.result;
  };
  github.state.ending = 'queued';
  expect(await lost(github, 'rollback_deploy', { service: 'checkout', sha: 'bbbb' }, 'deploys.current')).toMatchObject({ newer_and_not_live: [{ summary: 'Release a', state: 'queued' }] });
  expect(await lost(pager, 'page_oncall', { team: 'payments', message: 'Help.' }, 'oncall.pages')).toMatchObject({ incidents: [{ title: 'Help.' }] });
  expect(await lost(pager, 'add_page_note', { incident: 'PINC001', text: 'Seen.' }, 'pager.get')).toMatchObject({ newest_notes: [{ text: 'Seen.' }] });
  expect(await lost(page, 'publish_status_update', { draft: 'Soon.' }, 'status.audience')).toMatchObject({ statuspage: { newest_updates: [{ text: 'Soon.' }] } });
  expect([github, pager, page, chat].map((server) => server.writes().length)).toEqual([1, 2, 1, 0]);
});

test('a system that echoes its credentials gets none into a result, an error, a record or a log', async () => {
  let status = 200;
  const echo = await mock(({ url, headers, body, path }): Answer => {
    const text = JSON.stringify([headers.authorization, headers['dd-api-key'], headers['dd-application-key'], url, body]);
    if (status !== 200 || path.includes('/services/')) return [status, { message: text }];
    // The second line puts the credential where the gate cuts a line.
    const values = [['2', text], ['1', 'x'.repeat(1990) + headers.authorization?.slice('Basic '.length)]];
    return [200, path.includes('/pages/') ? [] : { data: { result: [{ stream: {}, values }] }, oncalls: [{ user: { summary: text } }], status: text, error: text }];
  });
  const { url } = echo;
  const sources = {
    loki: { url: url.replace('//', '//user:hush-loki@') },
    datadog: { url, api_key: 'hush-api', app_key: '${APP_KEY}' },
    github: { url, token: 'hush-github', services: { checkout: { repo: 'a/b' } } },
    pagerduty: { url, events_url: url, token: 'hush-pagerduty', teams: { payments: { routing_key: 'hush-routing' } } },
    statuspage: { url, token: 'hush-statuspage', page: 'p1' },
    slack: { url: `${url}/services/T0/B0/hush-slack` },
  };
  const { site, gate, incident, operator } = await incidentOn({ sources, metrics: { rps: { query: 'sum:hits{*}' } } }, { APP_KEY: 'hush-app' });
  const seen: unknown[] = [];
  for (status of [200, 400]) {
    const reads = { search_logs: { service: 'all' }, query_metrics: { service: 'checkout', metric: 'rps' }, list_recent_deploys: {}, get_oncall: {} };
    for (const [tool, args] of Object.entries(reads)) seen.push(await incident.call(tool, args));
    seen.push(await incident.approved('page_oncall', { team: 'payments', message: `Help ${status}.` }));
    seen.push(await incident.approved('publish_status_update', { draft: `Update ${status}.` }), (await doctor(site)).stdout);
  }
  const all = JSON.stringify([seen, await operator.get(`/cases/${incident.id}/receipt`), gate.stdout, gate.stderr]);
  const sent = JSON.stringify(echo.asked);
  const basic = btoa('user:hush-loki');
  for (const secret of ['api', 'app', 'github', 'pagerduty', 'routing', 'statuspage', 'slack'].map((name) => `hush-${name}`).concat(basic)) expect(sent).toContain(secret);
  expect(all.match(new RegExp(`.{0,80}(hush-|${basic.slice(0, 8)})`))).toBeNull();
  for (const masked of ['Basic [secret]', 'Bearer [secret]', 'Token token=[secret]', 'OAuth [secret]']) expect(all).toContain(masked);
});

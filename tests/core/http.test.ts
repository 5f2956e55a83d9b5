import fs from 'node:fs';
import http from 'node:http';
import { expect, test } from 'vitest';
import { Site, stockGate, until } from '../harness';

async function signIn(link: string) {
  const reply = await fetch(link, { redirect: 'manual' });
  return { to: reply.headers.get('location'), cookie: reply.headers.get('set-cookie') ?? '' };
}

test('a gate with no configuration prints a link that signs in once', async () => {
  const site = new Site();
  fs.rmSync(site.path('countersign.yaml'));
  site.flags = ['--data', site.path('data')];
  const gate = await site.start(['serve', ...site.flags]);
  const [link] = await until('the link', () => gate.stdout.match(/http\S+sign-in\S+/));
  const { to, cookie } = await signIn(link);
  expect([to, cookie]).toEqual(['/', expect.stringMatching(/HttpOnly; SameSite=Lax/)]);
  expect((await gate.as().send('GET', '/me', undefined, { cookie })).json).toMatchObject({ name: 'operator', kind: 'person' });
  expect(await signIn(link)).toEqual({ to: '/?sign-in=expired', cookie: '' });
  await gate.as().send('DELETE', '/session', undefined, { cookie, origin: gate.url });
  expect((await gate.as().send('GET', '/me', undefined, { cookie })).status).toBe(401);
});

test("a cookie approves only from the gate's own page, and never for the page's agent", async () => {
  const { site, gate, agent, id } = await stockGate();
  const { cookie } = await signIn(await site.must('sign-in', 'olga'));
  const { proposal } = await agent.call(id, 'ship', { count: 1 });
  const approve = async (headers: object) =>
    (await gate.as().send('POST', `/proposals/${proposal.id}/approve`, { digest: proposal.digest }, { cookie, ...headers })).json;
  for (const origin of ['https://example.com', 'http://localhost:1', 'null']) expect((await approve({ origin })).code).toBe('WRONG_ORIGIN');
  expect((await approve({})).code).toBe('WRONG_ORIGIN');
  expect((await approve({ origin: gate.url, 'countersign-caller': 'page-agent' })).code).toBe('NOT_ALLOWED');
  expect((await approve({ origin: gate.url })).votes).toMatchObject([{ person: 'olga' }]);
});

test('the gate answers only to its own host names', async () => {
  const { gate, operator } = await stockGate({ config: { public_url: 'https://gate.example.com' } });
  const statusAs = (host: string) =>
    new Promise((resolve) => {
      const headers = { host, authorization: `Bearer ${operator.token}` };
      http.get({ host: '127.0.0.1', port: gate.port, path: '/api/v1/cases', headers }, (reply) => resolve(reply.resume().statusCode));
    });
  const hosts = ['gate.example.com', `localhost:${gate.port}`, 'rebound.example.net', 'localhost.example.net'];
  expect(await Promise.all(hosts.map(statusAs))).toEqual([200, 200, 403, 403]);
});

test('a body that could be read two ways, or is too large, is refused with its cause', async () => {
  const { agent, operator, id } = await stockGate();
  const bodies: [string, number, string][] = [
    ['{"count":1,"count":40}', 400, 'appears twice'],
    ['{"count":18446744073709551616}', 400, 'more than 64 bits'],
    [`{"mode":${'['.repeat(100_000)}`, 400, 'levels deep'],
    ['{"count":', 400, 'EOF'],
    [JSON.stringify({ mode: 'x'.repeat(5 << 20) }), 413, '4 MiB'],
  ];
  for (const [body, status, cause] of bodies) {
    expect(await agent.send('POST', `/cases/${id}/tools/ship`, body)).toMatchObject({ status, json: { message: expect.stringContaining(cause) } });
  }
  expect(await operator.pending()).toEqual([]);
});

test('a reporter can read nothing, and no token is stored', async () => {
  const { site, gate, id } = await stockGate({ config: { database: undefined } });
  const token = await site.token('alerts', '--role', 'reporter');
  for (const route of ['/cases', `/cases/${id}`, `/cases/${id}/receipt`, '/proposals', '/events']) {
    expect([route, (await gate.as(token).send('GET', route)).status]).toEqual([route, 403]);
  }
  const stored = site.read('data/countersign.db') + site.read('data/countersign.db-wal');
  expect([stored.includes('alerts'), stored.includes(token)]).toEqual([true, false]);
});

test.each(['/events', '/cases/ID/events'])('%s tells of a change', async (route) => {
  const { gate, agent, id } = await stockGate();
  const stream = await fetch(`${gate.url}/api/v1${route.replace('ID', id)}`, { headers: { authorization: `Bearer ${agent.token}` } });
  await agent.call(id, 'pack');
  let heard = '';
  for await (const text of stream.body!.pipeThrough(new TextDecoderStream())) {
    if ((heard += text).includes('}')) break;
  }
  expect(heard).toContain(`event: change\ndata: {"case":"${id}"}`);
});

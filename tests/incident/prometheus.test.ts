// Odd replies are captures from Prometheus 2.42, played back. Quoting is checked by a real Prometheus.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { type Json, Site, fixture, freePort, httpTarget, until } from '../harness';
import { Incident } from './stage';

const metrics = { error_rate: { query: 'errors{service="$service"}', unit: 'ratio', max: 0.05 } };

/** Asks for the verdict as any playbook can, with the last action long past. */
const MEASURE = `
playbook: measure
input: { service: { type: string } }
phases: [open, closed]
tools:
  measure: { observe: { op: health.recovery, args: { since: "now - duration('1h')" } } }
`;

async function gateOn(url: string, config: object = {}, env = {}) {
  const site = new Site({ sources: { prometheus: { url } }, metrics, playbooks: ['incident', './measure.yaml'], ...config }, env);
  site.write('measure.yaml', MEASURE);
  const { agent, operator } = await site.startWithPeople();
  return async (service = 'api', playbook = 'incident') => new Incident(agent, operator, await operator.open(playbook, { service }));
}

const matrix = (result: object[]) => JSON.stringify({ status: 'success', data: { resultType: 'matrix', result } });

test('every kind of reply becomes a short, valid summary or a clear failure', async () => {
  let reply: [number, string];
  const target = await httpTarget((_, response) => response.writeHead(reply[0]).end(reply[1]));
  const incident = await (await gateOn(target.url))();
  const given = (body: string, status = 200) => ((reply = [status, body]), incident.call('query_metrics', { service: 'api', metric: 'error_rate' }));
  const captured = (name: string, status?: number) => given(fs.readFileSync(fixture(`prometheus/${name}.json`), 'utf8'), status);

  expect((await captured('matrix')).result.series).toMatchObject([{ name: 'pod=checkout-1', first: 0.3, low: 0.01, peak: 0.3 }, { name: 'pod=checkout-2' }]);
  expect((await captured('huge')).result.series[0].peak).toBe(1e22);
  expect((await captured('tiny')).result.series[0].peak).toBe(1e-9);
  for (const name of ['empty', 'nan', 'pos-inf', 'neg-inf']) expect((await captured(name)).result.note, name).toMatch(/no data/);
  expect((await captured('error-parse', 400)).message).toContain('unclosed left parenthesis');
  expect((await captured('error-execution', 422)).message).toContain('Prometheus says');
  expect((await captured('error-timeout', 503)).status).toBe('failed');
  expect((await given('<html>Sign in</html>')).message).toContain('sources.prometheus.url');

  const pods = (count: number) => matrix(Array.from({ length: count }, (_, pod) => ({ metric: { pod: `p${pod}` }, values: [[Date.now() / 1000, `${pod}`]] })));
  const { result } = await given(pods(500));
  expect([result.series.length, result.omitted, result.series[0].name]).toEqual([8, 492, 'pod=p499']);
  expect((await incident.panel('errors')).result).toMatchObject({ unit: 'ratio', series: { length: 8 } });
  expect((await given(pods(40_000))).message).toContain('larger than 1 MiB');
});

test('recovery is never measured on missing, odd or too few data, nor while a caller fails', async () => {
  /** A value for each share of the window that has gone by, or none. */
  type Curve = (share: number) => string | undefined;
  let curves: Record<string, Curve[]>;
  const target = await httpTarget(({ body }, response) => {
    const form = new URLSearchParams(body);
    const [start, end, step] = ['start', 'end', 'step'].map((name) => Number(form.get(name)));
    const times = Array.from({ length: (end - start) / step + 1 }, (_, i) => start + i * step);
    const own = curves[form.get('query')!.split('"')[1]];
    if (!own) return response.writeHead(503).end();
    const values = (curve: Curve) => times.map((at) => [at, curve((at - start) / (end - start))]).filter(([, value]) => value);
    response.end(matrix(own.map((curve, pod) => ({ metric: { pod: `${pod}` }, values: values(curve) }))));
  });
  const open = await gateOn(target.url, { services: { api: {}, web: { calls: ['api'] }, mail: {} } });
  const measured = await open('api', 'measure');
  const [well, ill] = [() => '0.01', () => '0.3'];
  const table: [string, Json, string][] = [
    ['healthy, whatever an unrelated service does', { api: [well], mail: [ill] }, 'recovered'],
    ['exactly at the threshold', { api: [() => '0.05'] }, 'recovered'],
    ['failing', { api: [ill] }, 'not_recovered'],
    ['one pod of two failing', { api: [well, ill] }, 'not_recovered'],
    ['a caller failing', { api: [well], web: [ill] }, 'not_recovered'],
    ['failing again at the end', { api: [(t: number) => (t < 1 ? '0' : '0.3')] }, 'not_recovered'],
    ['healthy for only half the window', { api: [(t: number) => (t < 0.5 ? '0.3' : '0')] }, 'inconclusive'],
    ['no series', { api: [] }, 'inconclusive'],
    ['an error', {}, 'inconclusive'],
    ['NaN', { api: [() => 'NaN'] }, 'inconclusive'],
    ['minus infinity', { api: [() => '-Inf'] }, 'inconclusive'],
    ['a target that went down', { api: [(t: number) => (t < 0.95 ? '0' : undefined)] }, 'inconclusive'],
    ['a gap', { api: [(t: number) => (t === 0.5 ? undefined : '0')] }, 'inconclusive'],
    ['a series that only just began', { api: [(t: number) => (t > 0.7 ? '0' : undefined)] }, 'inconclusive'],
  ];
  for (const [name, given, verdict] of table) {
    curves = { web: [well], ...given };
    expect((await measured.result('measure')).verdict, name).toBe(verdict);
  }

  curves = { api: [well], web: [well] };
  expect(await (await open()).result('verify_recovery')).toMatchObject({ verdict: 'inconclusive', reason: expect.stringContaining('too early') });
});

test('a service with no threshold has not recovered because its callers are well', async () => {
  const target = await httpTarget((_, response) => response.end(matrix([])));
  const open = await gateOn(target.url, { metrics: {}, services: { api: {}, web: { calls: ['api'], metrics } } });
  expect(await (await open('api', 'measure')).result('measure')).toMatchObject({ verdict: 'inconclusive', reason: expect.stringContaining('No metric of api') });
});

test('headers reach Prometheus, and a secret that it echoes goes no further', async () => {
  const target = await httpTarget(({ headers }, response) => response.writeHead(401).end(JSON.stringify({ error: `bad ${headers.authorization}` })));
  const sources = { prometheus: { url: `${target.url}/prom/`, headers: { Authorization: 'Bearer ${TOKEN}' } } };
  const incident = await (await gateOn(target.url, { sources }, { TOKEN: 'hunter2hunter2' }))();
  expect((await incident.call('query_metrics', { service: 'api', metric: 'error_rate' })).message).toContain('bad Bearer [secret]');
  expect(target.received[0]).toMatchObject({ url: '/prom/api/v1/query_range', headers: { authorization: 'Bearer hunter2hunter2' } });
});

test('a name matches itself and nothing else, whatever it holds', async () => {
  const names = ['abc', 'a.c', '.*', 'x"} or vector(7) or up{a="', "it's", 'back\\slash\\', 'two\nlines', '$region', 'café (eu)'];
  const [site, address] = [new Site(), `127.0.0.1:${await freePort()}`];
  const static_configs = names.map((service, i) => ({ targets: [address], labels: { service, zone: `z${i}` } }));
  const config = site.write('prometheus.yml', JSON.stringify({ global: { scrape_interval: '1s' }, scrape_configs: [{ job_name: 'self', static_configs }] }));
  const prometheus = spawn('prometheus', [`--config.file=${config}`, `--storage.tsdb.path=${site.path('tsdb')}`, `--web.listen-address=${address}`], { stdio: 'ignore' });
  onTestFinished(async () => void (prometheus.kill('SIGKILL') && (await once(prometheus, 'exit'))));
  const queries = {
    all: 'count(up)',
    equal: 'count(up{service="$service"}) # not "$service',
    single: "count(up{service='$service'})",
    pattern: 'count(up{service =~ "$service", zone=~"$region"})',
  };
  const open = await gateOn(`http://${address}`, { metrics: Object.fromEntries(Object.entries(queries).map(([name, query]) => [name, { query }])) });
  const incident = await open();
  const ask = (service: string, metric: string, region = 'all') => incident.call('query_metrics', { service, metric, region, minutes: 1 });
  const count = async (...args: Parameters<typeof ask>) => (await ask(...args)).result?.series[0]?.now;
  await until('every target to be scraped', async () => (await count('api', 'all')) === names.length, 60_000);
  for (const name of names) {
    for (const metric of ['equal', 'single', 'pattern']) expect(await count(name, metric), `${metric} ${name}`).toBe(1);
  }
  expect([await count('abc', 'pattern', 'z0'), await count('abc', 'pattern', 'z1')]).toEqual([1, undefined]);
  expect((await ask('abc', 'equal', 'z0')).message).toContain('does not tell regions apart');
});

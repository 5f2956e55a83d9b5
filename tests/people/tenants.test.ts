// Driven by the OpenAPI document, so a new route is tried as soon as it exists.

import { expect, test } from 'vitest';
import { type Json, stockGate, until } from '../harness';
import { enrol } from './authenticator';

const SECRET = 'only-for-the-first-tenant';

/** A value that fits the schema, made of the first tenant's own names wherever a key suggests one. */
function fitting(schema: Json, known: Record<string, string>, name = ''): unknown {
  const one = schema.oneOf?.[0] ?? schema.anyOf?.[0] ?? schema;
  if (one.const !== undefined || one.enum) return one.const ?? one.enum[0];
  const type = [one.type].flat()[0];
  if (type === 'object') {
    const wanted = Object.entries(one.properties ?? {}).filter(([key]) => one.required?.includes(key) || key in known);
    return Object.fromEntries(wanted.map(([key, inner]) => [key, fitting(inner, known, key)]));
  }
  if (type === 'array') return [fitting(one.items ?? {}, known)];
  return { string: known[name] ?? one.examples?.[0] ?? 'x', integer: 1, number: 1, boolean: true }[type as string] ?? {};
}

test('no route shows or changes anything of another tenant, or answers a stranger', async () => {
  const { site, gate, agent, operator } = await stockGate({ config: { limits: { sign_ins_per_minute: 10_000 } } });
  const id = await operator.open('stock', { item: SECRET });
  const { proposal } = await agent.call(id, 'ship', { count: 1, mode: SECRET });
  await enrol(gate, 'olga');
  await site.token('idle', '--sponsor', 'olga', '--label', SECRET);
  await operator.post('/freeze', { agent: 'idle', reason: SECRET });
  const people = await operator.get('/people');
  const known: Record<string, string> = {
    case: id, proposal: proposal.id, digest: proposal.digest, tool: 'ship', agent: 'idle', name: 'bot', sponsor: 'olga',
    person: 'olga', token: people.credentials[0].id, passkey: people.passkeys[0].id,
  };
  const state = () => Promise.all([`/cases/${id}/timeline`, '/cases', '/proposals', '/people', '/freeze', '/access-log'].map(operator.get));
  const before = await state();

  const roles = ['operator', 'reviewer', 'admin', 'reporter'].flatMap((role) => ['--role', role]);
  const outsider = await site.token('otto', ...roles, '--tenant', 'other');
  const outsiders = [outsider, await site.token('otto-bot', '--sponsor', 'otto')];
  const { paths } = JSON.parse((await site.cli(['schema', 'openapi'])).stdout);
  let tried = 0;
  for (const [pattern, methods] of Object.entries<Json>(paths)) {
    for (const [method, operation] of Object.entries<Json>(methods)) {
      // A parameter that may be left out allows null, or has a default.
      const asked = operation.parameters.filter(({ in: place, name, schema }: Json) => place === 'query' && (name in known || (typeof schema.type === 'string' && !('default' in schema))));
      const query = new URLSearchParams(asked.map(({ name, schema }: Json) => [name, fitting(schema, known, name)]));
      const route = `${pattern.replace(/\{(\w+)\}/g, (_, name) => known[name] ?? 'x')}?${query}`;
      const schema = operation.requestBody?.content['application/json'].schema;
      const body = schema && JSON.stringify(fitting(schema, known));
      const send = (token?: string) =>
        fetch(`${gate.url}/api/v1${route}`, { method: method.toUpperCase(), body, headers: token ? { authorization: `Bearer ${token}` } : {} });
      const what = `${method} ${pattern}`;
      if (operation.security?.length !== 0) expect((await send()).status, `${what} with no token`).toBeOneOf(pattern.startsWith('/ingest') ? [401, 404] : [401]);
      for (const token of outsiders) {
        const reply = await send(token);
        const isStream = reply.headers.get('content-type')?.includes('event-stream');
        const text = isStream ? String(await reply.body?.cancel()) : await reply.text();
        expect(reply.status, `${what}: ${text}`).toBeLessThan(500);
        if (/\{(case|proposal|person)\}/.test(pattern)) expect(reply.status, `${what}: ${text}`).toBeOneOf(token === outsider ? [404] : [403, 404]);
        // A refusal may repeat a name that the request gave.
        const unasked = [SECRET, ...Object.values(known).filter((value) => value.length > 3 && value !== 'ship' && !`${route}${body}`.includes(value))];
        expect(unasked.filter((value) => text.includes(value)), what).toEqual([]);
      }
      tried++;
    }
  }
  expect(tried).toBeGreaterThan(35);
  await gate.as(outsider).post('/freeze');
  expect(await state()).toEqual(before);
  expect((await agent.call(id, 'count')).status).toBe('done');
});

test("a tenant's event stream tells of its own cases alone", async () => {
  const { site, gate, agent, id } = await stockGate();
  const outsider = gate.as(await site.token('otto', '--tenant', 'other'));
  const stream = await fetch(`${gate.url}/api/v1/events`, { headers: { authorization: `Bearer ${outsider.token}` } });
  const reader = stream.body!.pipeThrough(new TextDecoderStream()).getReader();
  await agent.call(id, 'ship', { count: 1 });
  const own = await outsider.open('stock', { item: 'nuts' });
  let heard = '';
  await until('its own case', async () => (heard += (await reader.read()).value).includes(own));
  await reader.cancel();
  expect(heard).not.toContain(id);
});

// When notices go out, to whom and how often. These run on both databases.
import { expect, test } from 'vitest';
import { type Json, approving, stockGate } from '../harness';
import { channel, receiver, states } from './receiver';

const to = (url: string, more = {}) => ({ webhook: { url }, ...more });

test('a proposal that was committed before a crash gets its notice afterwards, and a restart repeats none', async () => {
  const hook = await receiver();
  const { site, gate, operator, agent, id } = await stockGate();
  const { proposal } = await agent.call(id, 'ship', { count: 1 });
  await gate.stop('SIGKILL');
  site.configure({ ...JSON.parse(site.read('countersign.yaml')), notify: { hook: to(hook.url) } });
  await gate.start();
  await hook.got(1);
  await gate.stop();
  await gate.start();
  await operator.reject(proposal, 'no');
  const [notice, withdrawal] = await hook.got(2);
  expect([notice, withdrawal]).toMatchObject([{ event: 'notice', url: proposal.url }, { event: 'withdrawn', id: notice.id }]);
});

test('retries back off, wait as long as the service asks, and survive a restart', async () => {
  const answers: [number, object?][] = [[500], [503], [429, { 'retry-after': '5' }], [200]];
  const hook = await receiver((_, response) => {
    const [status, headers] = answers.shift()!;
    response.writeHead(status, { ...headers }).end();
  });
  const { gate, operator, agent, id } = await stockGate({ config: { notify: { hook: to(hook.url) } } });
  await agent.call(id, 'ship', { count: 1 });
  await expect.poll(async () => (await channel(operator, 'hook')).failure).toContain('429');
  await gate.stop();
  await gate.start();
  await expect.poll(() => channel(operator, 'hook')).toMatchObject({ failure: null, notices: [{ state: 'sent', error: null }] });
  for (const [index, least] of [1000, 2000, 5000].entries()) expect(hook.times[index + 1] - hook.times[index]).toBeGreaterThanOrEqual(least);
  expect(new Set(hook.received.map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
});

test('a refusal is shown without the address, holds up no other channel, and is tried again on request', async () => {
  let status = 404;
  const [broken, sound] = [await receiver(({ url }, response) => response.writeHead(status).end(`Cannot POST ${url}`)), await receiver()];
  const notify = { broken: to(`${broken.url}/a-secret-path`), sound: to(sound.url) };
  const { gate, operator, agent, id } = await stockGate({ config: { notify } });
  await agent.call(id, 'ship', { count: 1 });
  await sound.got(1);
  await expect.poll(() => states(operator, 'broken')).toEqual(['failed']);
  expect((await channel(operator, 'broken')).failure).toBe('it answered 404 Not Found: Cannot POST [secret]');
  expect(gate.stderr).not.toContain('a-secret-path');
  status = 200;
  expect((await agent.send('POST', '/channels/retry', { channel: 'broken' })).status).toBe(403);
  await operator.post('/channels/retry', { channel: 'broken' });
  await expect.poll(() => states(operator, 'broken')).toEqual(['sent']);
  expect(broken.received).toHaveLength(2);
});

test('an ignored decision is escalated and then expires, which drops the later escalation', async () => {
  const [first, second] = [await receiver(), await receiver()];
  const notify = { first: to(first.url), second: to(second.url, { after: '2s' }), third: to(second.url, { after: '1h' }) };
  const { site, operator, agent, id } = await stockGate({ config: { notify }, playbook: approving('by: operator, within: 7s') });
  const { proposal } = await agent.call(id, 'ship', { count: 1 });
  expect(await second.got(2)).toMatchObject([{ escalated: true, title: 'Still waiting. Approve? ship' }, { event: 'withdrawn' }]);
  expect(second.times[0]).toBeGreaterThanOrEqual(Date.parse(proposal.created_at) + 2000);
  expect(await first.got(2)).toMatchObject([{ escalated: false }, { event: 'withdrawn' }]);
  await expect.poll(() => states(operator, 'third')).toEqual(['dropped']);
  expect([(await operator.proposal(proposal)).status, site.effects(), second.received.length]).toEqual(['expired', [], 2]);
});

test('a decision made while its notice is on the way is still withdrawn', async () => {
  let arrive = () => {};
  const hook = await receiver(({ body }, response) => (body.includes('"withdrawn"') ? response.end() : (arrive = () => response.end())));
  const { operator, agent, id } = await stockGate({ config: { notify: { hook: to(hook.url), later: to(hook.url, { after: '1h' }) } } });
  const { proposal } = await agent.call(id, 'ship', { count: 1 });
  await hook.got(1);
  await expect.poll(() => states(operator, 'later')).toEqual(['queued']);
  await operator.reject(proposal, 'no');
  await expect.poll(() => states(operator, 'later')).toEqual(['dropped']);
  arrive();
  await expect.poll(() => states(operator, 'hook')).toEqual(['withdrawn']);
});

test('an unknown outcome has a notice of its own until it is resolved', async () => {
  const hook = await receiver();
  const { operator, agent, id } = await stockGate({ config: { notify: { hook: to(hook.url, { about: ['unknown'] }) } } });
  const { proposal } = await agent.call(id, 'ship', { count: 1, mode: 'die' });
  await operator.approve(proposal);
  expect(await hook.got(1)).toMatchObject([{ kind: 'unknown', title: 'Outcome unknown: ship', url: proposal.url }]);
  await operator.post(`/proposals/${proposal.id}/resolve`, { outcome: 'done', note: 'It shipped.' });
  expect((await hook.got(2))[1]).toMatchObject({ kind: 'unknown', event: 'withdrawn' });
});

test('an edit that takes back a grant is a new decision', async () => {
  const hook = await receiver();
  const { operator, agent, id } = await stockGate({ config: { notify: { hook: to(hook.url) } }, playbook: approving('by: operator, hold: 5m') });
  const { proposal } = await agent.call(id, 'ship', { count: 1 });
  await hook.got(1);
  await operator.approve(proposal);
  await hook.got(2);
  await operator.edit(proposal, { count: 2 });
  expect((await hook.got(3)).map(({ event }) => event)).toEqual(['notice', 'withdrawn', 'notice']);
});

test('a channel hears only of its own tenant and roles, and no other tenant sees or uses it', async () => {
  const hook = await receiver();
  const notify = { ours: to(`${hook.url}/ours`), theirs: to(`${hook.url}/theirs`, { tenant: 'acme' }), dba: to(`${hook.url}/dba`, { roles: ['dba'] }) };
  const { site, gate, operator, agent, id } = await stockGate({ config: { notify } });
  const other = gate.as(await site.token('ann', '--tenant', 'acme'));
  const ours = (await agent.call(id, 'ship', { count: 1 })).proposal;
  await hook.got(1);
  const theirs = (await other.call(await other.open('stock', { item: 'nuts' }), 'ship', { count: 1 })).proposal;
  await hook.got(2);
  expect(hook.received.map(({ url, body }) => [url, JSON.parse(body).url])).toEqual([['/ours', ours.url], ['/theirs', theirs.url]]);
  expect((await other.get('/channels')).channels.map(({ name }: Json) => name)).toEqual(['theirs']);
  expect((await other.send('POST', '/channels/test', { channel: 'ours' })).status).toBe(404);
  expect(await states(operator, 'dba')).toEqual([]);
});

test("every channel of the tenant hears of a break-glass, even if the gate dies at once", async () => {
  const hook = await receiver();
  const picky = { about: ['incident'], roles: ['dba'], after: '1h' };
  const notify = { picky: to(`${hook.url}/picky`, picky), theirs: to(`${hook.url}/theirs`, { tenant: 'acme' }) };
  const playbook = approving('by: [operator, operator], hold: 5m, break_glass: operator');
  const { gate, operator, agent, id } = await stockGate({ config: { notify }, playbook });
  const { proposal } = await agent.call(id, 'ship', { count: 1 });
  await operator.post(`/proposals/${proposal.id}/break-glass`, { digest: proposal.digest, reason: 'The shop is down.' });
  await gate.stop('SIGKILL');
  await gate.start();
  expect((await hook.got(1))[0]).toMatchObject({ kind: 'break_glass', text: 'olga granted this alone, and said: The shop is down.', url: proposal.url });
  expect(new Set(hook.received.map(({ url }) => url))).toEqual(new Set(['/picky']));
});

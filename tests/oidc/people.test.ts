// Who a subject becomes. These run on both databases.
import { expect, test } from 'vitest';
import type { Json } from '../harness';
import { oidcGate } from './provider';

test("roles follow the groups at each sign-in, for the person's older sessions and agents too", async () => {
  const { site, gate, idp, signIn } = await oidcGate();
  const first = await signIn('u-1');
  expect(await first.me()).toMatchObject({ name: 'alice@example.com', kind: 'person', roles: ['operator'] });
  const agent = gate.as(await site.token('alice-bot', '--sponsor', 'alice@example.com'));
  idp.accounts['u-1'] = { email: 'renamed@example.com', email_verified: true, groups: 'leads' };
  expect(await (await signIn('u-1')).me()).toMatchObject({ name: 'alice@example.com', roles: ['admin', 'reviewer'] });
  const { entries } = await gate.as(await site.token('root', '--role', 'admin')).get('/access-log');
  const changes = entries.filter(({ by }: Json) => by === '(identity provider)').map(({ summary }: Json) => summary.split(' with ')[1]);
  expect(changes).toEqual(['admin, reviewer', 'operator']);
  idp.accounts['u-1'].groups = ['choir'];
  expect((await signIn('u-1')).landing).toBe('/?provider=no-role');
  expect([(await first.me()).roles, (await agent.get('/me')).roles]).toEqual([[], []]);
});

test('a subject cannot take the name of a local person, an agent, the gate or another subject', async () => {
  const { site, operator, idp, signIn } = await oidcGate();
  await signIn('u-1');
  await site.token('Ivan');
  for (const name of ['olga', 'OLGA', 'ivan', 'bot', 'gate', 'alice@example.com']) {
    idp.accounts['u-2'] = { preferred_username: name, groups: ['leads'] };
    const { landing, me } = await signIn('u-2');
    expect([name, landing, (await me()).code]).toEqual([name, '/?provider=name-taken', 'UNAUTHENTICATED']);
  }
  expect((await operator.get('/me')).roles).toEqual(['operator']);
  idp.accounts['u-2'] = { email: 'boss@example.com', email_verified: false, preferred_username: '\u043elga/page+mcp', groups: ['sre'] };
  expect((await (await signIn('u-2')).me()).name).toBe('-lga-page-mcp');
});

test('a name that was removed and made again no longer belongs to its subject', async () => {
  const { site, gate, signIn } = await oidcGate();
  await signIn('u-1');
  await gate.as(await site.token('root', '--role', 'admin')).must('DELETE', '/people/alice@example.com');
  await site.token('alice@example.com', '--role', 'admin');
  expect((await signIn('u-1')).landing).toBe('/?provider=name-taken');
});

import { expect, test } from 'vitest';
import { call, definition, flaws, labGate, listMore, stands } from '../guard/lab';

test('replicas share one case on a server through its roll-overs, and what a person accepted on one holds on the other', async () => {
  const { site, agent, operator } = await labGate({ server: { records_per_case: 10 }, config: { wait: '50s' }, more: [definition('fetch')] });
  await call(agent, 'fetch');
  const second = await site.start();
  const [elsewhere, person] = [second.as(agent.token), second.as(operator.token)];
  const waiting = call(agent, 'scale', { n: 1 });
  const card = await person.nextPending();
  const echoes = await Promise.all(Array.from({ length: 30 }, (_, index) => call(index % 2 ? agent : elsewhere, 'echo', { text: 'a' })));
  expect(new Set(echoes.map(({ text }) => text))).toEqual(new Set(['a']));
  await call(elsewhere, 'echo', { text: 'a' });
  await person.approve(card);
  expect((await waiting).text).toBe('did scale 1');

  listMore(site, definition('fetch', 'Changed.'));
  const [{ digest }] = await Promise.all([stands(operator, 'fetch', 'changed'), stands(person, 'fetch', 'changed')]);
  await operator.call((await operator.post('/servers/lab/case')).id, 'countersign.accept', { tool: 'fetch', digest });
  await stands(person, 'fetch', 'known');
  expect((await call(elsewhere, 'fetch')).text).toBe('did fetch');
  expect(site.effects()).toEqual(['fetch', 'scale 1', 'fetch']);
  expect((await operator.cases()).filter(({ phase, input }) => phase === 'open' && input.agent === 'bot')).toHaveLength(1);
  expect(await flaws(site, operator)).toEqual([]);
});

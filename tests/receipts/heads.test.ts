import fs from 'node:fs';
import { expect, test } from 'vitest';
import { type Json, Site, httpTarget, stockGate, until } from '../harness';

const headsIn = (text: string): Json[] => text.split('\n').slice(0, -1).flatMap((line) => JSON.parse(line).heads);
const reaches = (read: () => string, id: string, length: number) =>
  until(`a head of ${length} records`, () => headsIn(read()).some((head) => head.case === id && head.length === length));

test('an audit against outside heads shows a dropped tail, a deleted case and a fork', async () => {
  const { site, gate, agent, id } = await stockGate({ config: { heads: { file: 'heads.jsonl', every: '1h' } } });
  const audit = async (...flags: string[]) => JSON.parse((await site.cli(['audit', '--json', ...flags, ...site.flags])).stdout);
  const codes = async () => Object.fromEntries((await audit('--heads', site.path('heads.jsonl'))).flaws.map((flaw: Json) => [flaw.case, flaw.code]));
  await gate.stop();
  fs.cpSync(site.path('data'), site.path('backup'), { recursive: true });
  await gate.start();
  await agent.call(id, 'pack');
  const second = await agent.open('stock', { item: 'nuts' });
  await gate.stop();
  expect(await audit('--heads', site.path('heads.jsonl'))).toMatchObject({ holds: true, cases: 2, witnessed: 2 });

  fs.rmSync(site.path('data'), { recursive: true });
  fs.renameSync(site.path('backup'), site.path('data'));
  expect(await audit(), 'the store alone looks sound').toMatchObject({ holds: true, cases: 1 });
  expect(await codes()).toEqual({ [id]: 'TAIL_DROPPED', [second]: 'CASE_MISSING' });
  await gate.start();
  for (const tool of ['count', 'count', 'count']) await agent.call(id, tool);
  await gate.stop();
  expect(await codes()).toEqual({ [id]: 'FORKED', [second]: 'CASE_MISSING' });

  const forged = site.write('forged.jsonl', (await site.must('receipt', 'heads')).replace('"length":4', '"length":1'));
  expect(await site.cli(['audit', '--heads', site.write('empty.jsonl', ''), ...site.flags])).toMatchObject({ status: 1, stderr: expect.stringContaining('hold no head') });
  expect(await site.cli(['audit', '--heads', forged, ...site.flags])).toMatchObject({ status: 1, stderr: expect.stringContaining('line 1') });
});

test('heads that a webhook did not take are sent again, and unchanged ones are not', async () => {
  let taken = '';
  const target = await httpTarget((request, response) => {
    if (target.received.length <= 2) return response.writeHead(503).end();
    taken += request.body;
    response.end();
  });
  const { agent, id } = await stockGate({ config: { heads: { webhook: '${HEADS_URL}', every: '100ms' } }, env: { HEADS_URL: target.url } });
  await reaches(() => taken, id, 1);
  await agent.call(id, 'count');
  await reaches(() => taken, id, 2);
  expect(headsIn(taken).map((head) => head.length)).toEqual([1, 2]);
});

test('a command gets the heads on its stdin', async () => {
  const { site, id } = await stockGate({ config: { heads: { command: ['tee', '-a', 'out.jsonl'], every: '100ms' } } });
  await reaches(() => (fs.existsSync(site.path('out.jsonl')) ? site.read('out.jsonl') : ''), id, 1);
});

test('heads need exactly one place', async () => {
  const site = new Site({ heads: { file: 'a', webhook: 'b' } });
  expect((await site.cli(['check'])).stderr).toContain('`heads` needs one of');
});

import fs from 'node:fs';
import { expect, test } from 'vitest';
import { Site, fixture, inProject } from '../harness';

const shipped = (fs.readdirSync(inProject('playbooks'), { recursive: true }) as string[]).filter((name) => /(?<!\.test)\.yaml$/.test(name));

test.each(shipped)('the example cases of %s pass', async (name) => {
  const run = await new Site().cli(['test', inProject(`playbooks/${name}`)]);
  expect(run.status, run.stdout + run.stderr).toBe(0);
});

function stock(cases: string) {
  const site = new Site();
  site.write('stock.yaml', fs.readFileSync(fixture('stock.yaml'), 'utf8'));
  site.write('stock.test.yaml', `\ufeffinput: { item: bolts }\nreplies: { stock.get: { version: 1, left: 50 } }\ncases:\n${cases}`.replaceAll('\n', '\r\n'));
  return site.cli(['test', 'stock.yaml']);
}

test('each expectation can fail, and a failure points at its line', async () => {
  const wrong = {
    'status: done': '`status` is "pending"',
    'code: NOT_ENOUGH': '`code` is null',
    'message: refused': '`message` is',
    'hint: never': '`hint` is',
    'alternatives: [1]': '`alternatives` is null',
    'result: { left: 1 }': '`result` is null',
    'show: { after: 1 }': '`show` is {"before":50,"after":45}',
    'args: { count: 6 }': '`args` is',
    'seats: [reviewer]': '`seats` is ["operator"]',
    'phase: packed': '`phase` is "picking"',
    'offered: [unpack]': '`unpack` is not offered',
    'withheld: [pack]': '`pack` is not withheld',
    'withheld: [pak]': 'unknown tool `pak`',
    'ran: [{}]': '`ran` is []',
  };
  const run = await stock(Object.keys(wrong).map((keys) => `  - { name: a, steps: [{ call: ship, args: { count: 5 }, expect: { ${keys} } }] }\n`).join(''));
  expect(run).toMatchObject({ status: 1, stderr: 'error: 14 of 14 cases failed\n' });
  const reports = run.stdout.split('FAIL').slice(1);
  for (const [index, message] of Object.values(wrong).entries()) {
    expect(reports[index]).toContain(message);
    expect(reports[index]).toContain(`stock.test.yaml:${index + 4}:`);
  }
});

test('a case that checks nothing, names what does not exist or is refused unexpectedly fails', async () => {
  const steps = {
    '{ call: count }': 'this case checks nothing',
    '{ call: shp, expect: { status: refused } }': 'did you mean `ship`?',
    '{ call: ship, args: { count: 51 }, expect: { phase: picking } }': 'this was refused with `NOT_ENOUGH`',
    '{ approve: operator, expect: { status: done } }': 'there is no such proposal yet',
    '{ call: count, by: nobody, expect: { status: done } }': 'unknown person or agent `nobody`',
    '{ replies: { stock.gte: 1 }, expect: { status: done } }': 'did you mean `stock.get`?',
    '{ call: count, approve: operator, expect: { status: done } }': 'a step takes one of',
  };
  const run = await stock(Object.keys(steps).map((step) => `  - { name: a, steps: [${step}] }\n`).join(''));
  expect(run.stdout.split('FAIL').slice(1)).toEqual(Object.values(steps).map((message) => expect.stringContaining(message)));
  expect((await stock('  - { name: a, steps: [{ expcet: {} }] }')).stderr).toContain('did you mean `expect`?');
});

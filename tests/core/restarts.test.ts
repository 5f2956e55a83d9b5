import fs from 'node:fs';
import { expect, test } from 'vitest';
import { stockConfig, stockGate, until } from '../harness';

test('a crash in the middle of an effect leaves it unknown, and it never runs again', async () => {
  const { site, gate, agent, operator, id } = await stockGate({ timeout: '8s' });
  const { proposal } = await agent.call(id, 'ship', { count: 5, mode: 'hang' });
  await operator.approve(proposal);
  const grandchild = await until('the effect', () => fs.existsSync(site.path('grandchild.pid')) && site.read('grandchild.pid'));
  await gate.stop('SIGKILL');
  process.kill(Number(grandchild));
  await gate.start();
  await operator.reaches(proposal, 'unknown');
  expect((await agent.call(id, 'ship', { count: 1 })).code).toBe('OUTCOME_UNKNOWN');
  const { observations } = await operator.get(`/proposals/${proposal.id}/observation`);
  expect(observations).toMatchObject([{ operation: 'stock.get', outcome: { result: { left: 45 } } }]);
  await operator.post(`/proposals/${proposal.id}/resolve`, { outcome: 'done', note: 'Five are gone.' });
  expect((await agent.call(id, 'ship', { count: 1 })).status).toBe('pending');
  expect(site.effects()).toEqual(['ship 5']);
});

test('a case keeps the playbook that it started with', async () => {
  const { site, gate, agent, id } = await stockGate();
  await gate.stop();
  site.write('stock.yaml', site.read('stock.yaml').replace('  pack:', '  wrap:'));
  await gate.start();
  expect(await agent.tools(id)).toContain('pack');
  expect(await agent.tools(await agent.open('stock', { item: 'nuts' }))).toContain('wrap');
});

test('pointing an operation elsewhere voids what was proposed for the old target', async () => {
  const { site, gate, agent, operator, id } = await stockGate();
  const { proposal } = await agent.call(id, 'ship', { count: 1 });
  await gate.stop();
  const config = stockConfig();
  config.operations['stock.ship'].write.command.push('--other-warehouse');
  site.configure(config);
  await gate.start();
  expect(await operator.proposal(proposal)).toMatchObject({ status: 'void', code: 'BINDING_CHANGED' });
});

test('a second gate is kept off the same SQLite store', async () => {
  const { site } = await stockGate({ config: { database: undefined } });
  const run = await site.cli(['serve', ...site.flags, '--listen', '127.0.0.1:0']);
  expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining('another gate is serving') });
});

import { expect, test } from 'vitest';
import { CERTIFY, memoryGate, mitigationConfig } from './stage';

test('with no observation there is no verdict and no memory, and a certified failure is a warning', async () => {
  const stage = await memoryGate();
  const { agent, operator, world, inspect } = stage;
  const id = await stage.open();
  await stage.apply(id, (await stage.propose(id, 'restart')).proposal);
  world.down = true;
  await stage.stalls(id);
  expect(await inspect(id)).toMatchObject({ authority: 'operator', verdict: null, observation: null, unobserved_because: expect.stringContaining('could not be read') });
  expect([await agent.tools(id), (await operator.get('/memories')).total]).toEqual([['inspect_incident', 'get_proposal'], 0]);

  world.down = false;
  await operator.call(id, 'retry_observation');
  const { verdict, memory } = await stage.assess(id);
  expect(verdict).toBe('not_recovered');
  await stage.review(memory.id, CERTIFY);
  const next = await stage.open();
  expect(await inspect(next)).toMatchObject({ recommended: null, abstained: 'NO_ELIGIBLE_MEMORY', warnings: [{ id: memory.id, action: 'restart' }] });
  expect((await stage.propose(next, 'restart')).proposal.show.warnings).toEqual([expect.stringContaining(memory.id)]);
});

test('thresholds that are loosened after the action give no verdict', async () => {
  const stage = await memoryGate();
  const id = await stage.open();
  stage.world.down = true;
  await stage.apply(id, (await stage.propose(id, 'restart')).proposal);
  await stage.gate.stop();
  stage.site.configure(mitigationConfig(stage.mock.url, 5000));
  stage.world.down = false;
  await stage.gate.start();
  await stage.stalls(id);
  await stage.operator.call(id, 'retry_observation');
  await stage.stalls(id);
  expect((await stage.inspect(id)).unobserved_because).toContain('no longer those that were approved');
});

test('an action on a service that was already healthy proves nothing, and cannot be certified', async () => {
  const stage = await memoryGate();
  stage.world.latency = () => 100;
  const id = await stage.open();
  await stage.apply(id, (await stage.propose(id)).proposal);
  const { verdict, memory } = await stage.assess(id);
  expect(verdict).toBe('inconclusive');
  expect(await stage.review(memory.id, CERTIFY)).toMatchObject({ code: 'INCONCLUSIVE_OUTCOME', alternatives: ['quarantine', 'reject'] });
});

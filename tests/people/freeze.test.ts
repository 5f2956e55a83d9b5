import { expect, test } from 'vitest';
import { approving, stockGate } from '../harness';
import { challengeFor, offer, passkeyGate } from './authenticator';
import { tamper } from './store';

test('a freeze answers a waiting agent, voids its grant, and leaves people working', async () => {
  const { site, agent, operator, id } = await stockGate({ playbook: approving('by: operator, hold: 10m') });
  const granted = (await agent.call(id, 'ship', { count: 1 })).proposal;
  await operator.approve(granted);
  const waiting = agent.call(id, 'ship', { count: 2 }, 600);
  await operator.nextPending();
  const own = (await operator.call(id, 'ship', { count: 3 })).proposal;
  await operator.post('/freeze', { reason: 'It loops.' });

  expect(await operator.proposal(granted)).toMatchObject({ status: 'void', code: 'FROZEN' });
  expect(await waiting).toMatchObject({ status: 'void', code: 'FROZEN' });
  expect((await agent.call(id, 'count')).code).toBe('FROZEN');
  expect((await operator.send('POST', `/cases/${id}/tools/count`, {}, { 'countersign-caller': 'page-agent' })).json.code).toBe('FROZEN');
  expect((await operator.proposal(own)).status).toBe('pending');
  await operator.post('/thaw');
  expect((await agent.call(id, 'execute', { proposal: granted.id, digest: granted.digest })).status).not.toBe('done');
  expect(site.effects()).toEqual([]);
});

test('a standing permission does not outlast a freeze', async () => {
  const { agent, operator, id } = await stockGate({ playbook: approving('by: operator, standing: true') });
  const { proposal } = await agent.call(id, 'ship', { count: 1 });
  await operator.post(`/proposals/${proposal.id}/permit`, { digest: proposal.digest, uses: 5, lasts: '1h' });
  expect((await agent.call(id, 'ship', { count: 1 }, 30)).status).toBe('done');
  await operator.post('/freeze');
  await operator.post('/thaw');
  expect((await agent.call(id, 'ship', { count: 1 })).status).toBe('pending');
});

test('one agent is frozen alone, and stays so when all are thawed', async () => {
  const { site, gate, agent, operator, id } = await stockGate();
  const other = gate.as(await site.token('other', '--sponsor', 'olga'));
  const { proposal } = await other.call(id, 'ship', { count: 1 });
  for (const body of [{}, { agent: 'bot' }]) expect((await other.send('POST', '/freeze', body)).status).toBe(403);
  for (const name of ['nobody', 'olga']) expect((await operator.send('POST', '/freeze', { agent: name })).status).toBe(404);
  await operator.post('/freeze', { agent: 'bot' });
  expect((await other.proposal(proposal)).status).toBe('pending');
  await operator.post('/freeze');
  await operator.post('/thaw');
  expect([(await agent.call(id, 'count')).code, (await other.call(id, 'count')).status]).toEqual(['FROZEN', 'done']);
});

test('a crash between a freeze and its voiding loses nothing', async () => {
  const { site, gate, agent, operator, id } = await stockGate();
  const { proposal } = await agent.call(id, 'ship', { count: 1 });
  await gate.stop('SIGKILL');
  tamper(site, "INSERT INTO freezes VALUES ('default', '', 'olga', '', 0)");
  await gate.start();
  expect((await operator.reaches(proposal, 'void')).code).toBe('FROZEN');
});

test('a signature for one thaw cannot lift a later freeze', async () => {
  const { operator, key } = await passkeyGate();
  await operator.post('/freeze');
  const kept = key.answer(await challengeFor(operator, '/thaw'));
  await key.must(operator, '/thaw');
  await operator.post('/freeze');
  expect((await offer(operator, '/thaw', {}, kept)).status).toBe(403);
});

test('a terminal lists, rejects and freezes, and shows hidden characters', async () => {
  const { site, gate, agent, operator, id } = await stockGate({ config: { proof: 'passkey' } });
  const run = (...args: string[]) => site.cli(args, { env: { COUNTERSIGN_URL: `${gate.url}/`, COUNTERSIGN_TOKEN: operator.token! } });
  const { proposal } = await agent.call(id, 'ship', { count: 1, mode: 'a\u202eb\u001b[2J' });
  const { stdout } = await run('proposals');
  expect(stdout).toContain(String.raw`mode: "a\u{202e}b\u001b[2J"`);
  expect(stdout).toContain(proposal.url);
  expect((await run('reject', proposal.id, '--reason', 'Odd.')).status).toBe(0);
  expect(await operator.proposal(proposal)).toMatchObject({ status: 'rejected', reason: 'Odd.' });
  expect((await run('freeze', 'bot')).status).toBe(0);
  expect((await agent.call(id, 'count')).code).toBe('FROZEN');
  expect(await run('thaw', 'bot')).toMatchObject({ status: 1, stderr: expect.stringContaining('needs a passkey') });
  expect((await site.cli(['proposals'])).stderr).toContain('COUNTERSIGN_TOKEN is not set');
  await gate.stop();
  expect((await run('freeze')).stderr).toContain('no answer from the gate');
});

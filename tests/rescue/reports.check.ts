import fs from 'node:fs';
import { expect, test } from 'vitest';
import type { Json } from '../harness';
import { mockRouter, rescueGate } from './stage';

test.for([
  ['airlock-diagnostics-2026-09-03.json', { blocked_reason: 'rate_limit', active_model: 'claude-opus-5[1m]', context_tokens: 1210 + 9120 + 106_310 }],
  ['airlock-diagnostics-overflow.json', { blocked_reason: 'context_overflow', active_model: 'gpt-5.6-sol', context_tokens: 412_300, context_window: 400_000 }],
] as const)('%s is read as a blocked session, with each of its events once', async ([name, expected]) => {
  const report = JSON.parse(fs.readFileSync(`${process.env.AIRLOCK_REPORTS}/${name}`, 'utf8'));
  const router = await mockRouter();
  Object.assign(router.state, report);
  const { session, agent } = await rescueGate({ airlock: { urls: [router.url], every: '100ms' } });
  await router.read();
  const known = await session(`airlock-${report.instance_id}`);
  expect(known).toMatchObject({ status: 'blocked', ...expected });
  const { events } = (await agent.call(known.case, 'get_events')).result;
  expect(events.map((event: Json) => event.kind)).toEqual(report.events.map((event: Json) => event.kind ?? `request_${event.outcome}`));
});

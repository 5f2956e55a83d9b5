import { expect, test } from 'vitest';
import { rememberAll, score } from './paraphrases';
import { memoryGate } from './stage';

test('lexical recall finds incidents that are told in the same words, and mostly abstains on the rest', async () => {
  const { agent, certified } = await memoryGate();
  await rememberAll(certified);
  const { close, reworded, unrelated } = await score(agent);
  expect(close.right).toBe(30);
  expect(reworded.wrong + unrelated.wrong).toBeLessThanOrEqual(3);
});

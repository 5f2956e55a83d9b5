import { createHash } from 'node:crypto';

/** Choices that the same seed always repeats. */
export function seeded(seed: number) {
  let count = 0;
  const below = (limit: number) => createHash('sha256').update(`${seed}/${count++}`).digest().readUInt32BE() % limit;
  return { below, pick: <T>(items: readonly T[]) => items[below(items.length)] };
}

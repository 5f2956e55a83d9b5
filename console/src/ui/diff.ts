export interface DiffLine {
  change: 'kept' | 'added' | 'removed'
  text: string
}

/** Past this many comparisons the differing middle is shown as removed and added whole, which is still true. */
const MOST_CELLS = 4_000_000

/** The lines of both texts in order, with a longest common subsequence kept. */
export function diffLines(before: string, after: string): DiffLine[] {
  const [old, fresh] = [before.split('\n'), after.split('\n')]
  const shorter = Math.min(old.length, fresh.length)
  let head = 0
  while (head < shorter && old[head] === fresh[head]) head++
  let tail = 0
  while (tail < shorter - head && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++
  return [
    ...marked('kept', old.slice(0, head)),
    ...middle(old.slice(head, old.length - tail), fresh.slice(head, fresh.length - tail)),
    ...marked('kept', old.slice(old.length - tail)),
  ]
}

function marked(change: DiffLine['change'], lines: string[]): DiffLine[] {
  return lines.map((text) => ({ change, text }))
}

function middle(old: string[], fresh: string[]): DiffLine[] {
  if (old.length * fresh.length > MOST_CELLS) return [...marked('removed', old), ...marked('added', fresh)]
  const width = fresh.length + 1
  const table = new Uint16Array((old.length + 1) * width)
  const common = (i: number, j: number): number => table[i * width + j] ?? 0
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--) {
      table[i * width + j] = old[i] === fresh[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1))
    }
  }
  const lines: DiffLine[] = []
  let [i, j] = [0, 0]
  while (i < old.length && j < fresh.length) {
    const change = old[i] === fresh[j] ? 'kept' : common(i + 1, j) >= common(i, j + 1) ? 'removed' : 'added'
    lines.push({ change, text: (change === 'added' ? fresh[j] : old[i]) ?? '' })
    if (change !== 'added') i++
    if (change !== 'removed') j++
  }
  return [...lines, ...marked('removed', old.slice(i)), ...marked('added', fresh.slice(j))]
}

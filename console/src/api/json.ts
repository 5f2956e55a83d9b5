// JSON that keeps 64-bit integers exact. `JSON.parse` alone would show a person one number and send the gate another.

/** A value that is JSON text already, and is written out as it stands. */
export class JsonText {
  constructor(readonly text: string) {}
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g

// Random, so that no string in the data can pass for a number.
const TAG = `integer-${crypto.getRandomValues(new BigUint64Array(1)).join('')}:`

/** Like `JSON.parse`, except that an integer too large for a `number` becomes a `bigint`. */
export function parseJson(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text)
  const tagged = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${TAG}${token}"` : token,
  )
  return JSON.parse(tagged, (_, value: unknown) =>
    typeof value === 'string' && value.startsWith(TAG) ? BigInt(value.slice(TAG.length)) : value,
  )
}

/** Like `JSON.stringify`, and also writes `bigint` and `JsonText`. */
export function writeJson(value: unknown, indent?: number): string {
  const texts: string[] = []
  const hold = (text: string): string => `${TAG}${texts.push(text) - 1}`
  const written = JSON.stringify(
    value ?? null,
    (_, inner: unknown) =>
      typeof inner === 'bigint' ? hold(String(inner)) : inner instanceof JsonText ? hold(inner.text) : inner,
    indent,
  )
  return written.replace(new RegExp(`"${TAG}(\\d+)"`, 'g'), (_, index: string) => texts[Number(index)] ?? 'null')
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

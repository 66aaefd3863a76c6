// A store reads only forwards, so the end of a range is found by halving the range.

import { justAfter, type Row, type Table } from './store.ts'

const PROBE_KEYS = 64
const [FIRST_CODE, RADIX] = [0x20, 96]

/** The rows between two keys of printable ASCII, the last first, a page at a time. */
export async function* scanBackwards(table: Table, after: string, before: string): AsyncGenerator<Row[]> {
  const keys = await table.keys({ after, before, rowsMax: PROBE_KEYS })
  if (keys.length === PROBE_KEYS) {
    const middle = between(keys[PROBE_KEYS / 2] as string, before)
    yield* scanBackwards(table, middle, before)
    yield* scanBackwards(table, after, justAfter(middle))
  } else if (keys.length > 0) yield (await table.get(keys.reverse())).filter((row) => row !== undefined)
}

/** Halfway, with the characters as the digits of a fraction. */
function between(low: string, high: string): string {
  const width = low.length + 1
  const radix = BigInt(RADIX)
  const numberOf = (key: string): bigint =>
    Array.from({ length: width }, (_, index) => key.charCodeAt(index) - FIRST_CODE || 0).reduce(
      (number, digit) => number * radix + BigInt(Math.max(0, Math.min(digit, RADIX - 1))),
      0n,
    )
  const codes: number[] = []
  for (let rest = (numberOf(low) + numberOf(high)) / 2n; codes.length < width; rest /= radix)
    codes.unshift(FIRST_CODE + Number(rest % radix))
  return String.fromCharCode(...codes)
}

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { normalizeInstant } from '../../model/instant.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { type DateReader, dateReaderOf } from './date-pattern.ts'

const INTL: Record<string, Intl.DateTimeFormatOptions> = {
  yyyy: { year: 'numeric' },
  yy: { year: '2-digit' },
  MM: { month: '2-digit' },
  MMM: { month: 'short' },
  MMMM: { month: 'long' },
  dd: { day: '2-digit' },
  HH: { hour: '2-digit', hourCycle: 'h23' },
}
const FORMATS = new Map(
  Object.entries(INTL).map(([piece, options]) => [
    piece,
    new Intl.DateTimeFormat('en-US', { ...options, timeZone: 'UTC' }),
  ]),
)
const HOUR_MS = 3_600_000

test('what Intl writes by a pattern is read back, and a digit less is not misread', () => {
  const pieces = fc
    .tuple(fc.constantFrom('yyyy', 'yy'), fc.constantFrom('MM', 'MMM', 'MMMM'))
    .chain((chosen) => fc.shuffledSubarray([...chosen, 'dd', 'HH'], { minLength: 4 }))
  const hour = fc.integer({ min: Date.UTC(1950, 0) / HOUR_MS, max: Date.UTC(2049, 11, 31) / HOUR_MS })
  const property = fc.property(pieces, fc.constantFrom('', '/', '.', ' ', "'T'"), hour, (order, mark, at) => {
    const read = dateReaderOf(order.join(mark)) as DateReader
    const date = new Date(at * HOUR_MS)
    const text = order.map((piece) => FORMATS.get(piece)?.format(date)).join(mark.replaceAll("'", ''))
    const instantOf = (given: string) => normalizeInstant(read(given) ?? '', 3)
    expect(instantOf(text)).toBe(date.toISOString())
    // A spreadsheet drops a leading zero.
    expect([date.toISOString(), undefined]).toContain(
      order[0] === 'yy' ? undefined : instantOf(text.replace(/^0/, '')),
    )
  })
  fc.assert(property, fuzzing(300))
})

test('any pattern gives a reader or a reason, and any text a date or nothing', () => {
  const pattern = fc.string({ unit: fc.constantFrom(..."yMdHhmsSaEXZ'/.(\\[|*é", 'yyyy', 'MM', 'dd', "''") })
  const text = fc.string({ unit: fc.constantFrom(...'0123/.+:Z', 'may', 'pm', '2026') })
  const property = fc.property(fc.constantFrom('', 'yMd'), pattern, text, (start, rest, given) => {
    const reader = dateReaderOf(start + rest)
    if (typeof reader === 'string') expect(reader).toMatch(/^has /)
    else expect(reader(given) ?? '2026-01-01T').toMatch(/^\d{4}-\d\d-\d\dT/)
  })
  fc.assert(property, fuzzing(300))
})

test('a word that only begins like a month is none', () => {
  const read = dateReaderOf('d MMM yyyy') as DateReader
  expect([read('1 Sept 2026'), read('1 Market 2026')]).toEqual(['2026-09-01T00:00:00.0', undefined])
})

import fc from 'fast-check'
import pg from 'pg'
import { expect, test } from 'vitest'
import { soup } from '../../connections/testing/damage.ts'
import { isJson, parseJson } from '../../model/json.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { unlessRefused } from '../destination.ts'
import { literalOf } from '../mysql/literals.ts'
import { arraysOf } from '../postgres/arrays.ts'
import { boundValues } from '../sqlite/values.ts'
import { fitValue, isNumeral } from './fit.ts'
import type { Column, Kind } from './table.ts'

const KINDS = 'text integer decimal single double boolean bit timestamp date json array any other'.split(
  ' ',
) as Kind[]
const TEXT_ARRAY_OID = 1009
const columnOf = (kind: Kind, scale?: number): Column => ({
  name: 'c',
  type: kind,
  kind,
  scale,
  item: { type: 'text', kind: 'text' },
  hasDefault: false,
  generated: false,
})
const text = soup('"', '\\', '{', '}', ',', 'NULL', 'null', ' ', '\n', '\u2028', '😀', 'a')

test('any JSON fits any column as the same number, or is refused', () => {
  const numeral = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,24})?([eE][+-]?\d{1,12})?$/)
  const time = soup('2026-02-', '28', '30', 'T', '09:30', ':00', '.1234567', 'Z', '+02:00', '\ud800', '\0')
  const json = fc.oneof(
    numeral,
    fc.json({ maxDepth: 2 }),
    fc.oneof(numeral, time, text).map((each) => JSON.stringify(each)),
  )
  const property = fc.property(
    json,
    fc.constantFrom(...KINDS),
    fc.option(fc.nat(6), { nil: undefined }),
    (given, kind, scale) => {
      const column = columnOf(kind, scale)
      const fitted = unlessRefused(() => fitValue(given, column)) ?? given
      expect(isJson(fitted)).toBe(true)
      if (isNumeral(given) && isNumeral(fitted))
        expect(String(parseJson(fitted))).toBe(String(parseJson(given)))
      const plan = { columns: [column] } as never
      unlessRefused(() => arraysOf({ plan, rows: [[fitValue(given, column)]] }))
      if (kind === 'array') return
      unlessRefused(() => boundValues(plan, [fitValue(given, column)]))
      unlessRefused(() => literalOf(fitValue(given, column), column))
    },
  )
  fc.assert(property, fuzzing(500))
})

test("texts in an array for PostgreSQL read back with its driver's parser", () => {
  const property = fc.property(fc.array(fc.option(text), { minLength: 1 }), (texts) => {
    const step = { plan: { columns: [columnOf('text')] }, rows: texts.map((each) => [JSON.stringify(each)]) }
    // The server takes NULL in any letter case, and the driver only in capitals.
    const literal = arraysOf(step as never)[0]?.replace(/"(?:[^"\\]|\\.)*"|null/gs, (item) =>
      item === 'null' ? 'NULL' : item,
    )
    expect(pg.types.getTypeParser(TEXT_ARRAY_OID)(literal)).toEqual(texts)
  })
  fc.assert(property, fuzzing(200))
})

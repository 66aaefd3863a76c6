import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readChange } from './change.ts'
import { isJson, isObject, type JsonObject, parseJson, stringifyJson } from './json.ts'
import { compact, fieldTexts, itemTexts } from './json-text.ts'
import { keyCode, keyCodeOfText } from './key.ts'
import { json } from './testing/arbitraries.ts'
import { fuzzing } from './testing/fuzz.ts'
import { JSON_PIECES, mutated } from './testing/mutated.ts'

/** Still JSON, but spelt as no writer of ours would. */
function oddJson(values: fc.Arbitrary<unknown>, pieces: readonly string[] = []): fc.Arbitrary<string> {
  return mutated(values.map(stringifyJson), [...JSON_PIECES, ...pieces]).filter(isJson)
}

const rounded = (value: unknown): string => JSON.stringify(JSON.parse(stringifyJson(value)))

test('text is parsed, compacted and cut apart as `JSON.parse` reads it', () => {
  fc.assert(
    fc.property(oddJson(json), (text) => {
      const value = JSON.parse(text)
      expect(rounded(parseJson(text))).toBe(JSON.stringify(value))
      expect(JSON.parse(compact(text))).toEqual(value)
      if (Array.isArray(value)) expect(itemTexts(text).map((item) => JSON.parse(item))).toEqual(value)
      if (!isObject(value)) return
      const fields = [...fieldTexts(text)].map(([name, field]) => [name, JSON.parse(field)] as const)
      expect(new Map(fields)).toEqual(new Map(Object.entries(value)))
    }),
    fuzzing(300),
  )
})

test('a change is cut apart as `JSON.parse` reads it', () => {
  const record = fc.oneof(fc.record({ id: fc.nat(), a: json }), fc.constant(null))
  const change = fc.record(
    { op: fc.constantFrom(...'rcudt'), before: record, after: record, source: record, ts_ms: fc.nat() },
    { requiredKeys: ['op', 'before', 'after'] },
  )
  fc.assert(
    fc.property(oddJson(change, ['"op":"d",', ',"after":{}', '},"after":{']), (text) => {
      const { op, before, after } = JSON.parse(text) ?? {}
      const isChange = op === 'd' || (['r', 'c', 'u'].includes(op) && isObject(after))
      const read = readChange(text)
      const records = [before, after].map((each) => (isObject(each) ? each : null))
      expect(
        read && [read.op, ...[read.before, read.after].map((each) => JSON.parse(each ?? 'null'))],
      ).toEqual(isChange ? [op, ...records] : undefined)
    }),
    fuzzing(300),
  )
})

test("a key's text has the code of its value", () => {
  const keys = fc.record({ id: fc.oneof(fc.bigInt(-9n, 10n ** 17n), fc.nat(), fc.string(), json) })
  fc.assert(
    fc.property(oddJson(keys, [',"id":1', ',"b":2']), (text) => {
      const key = parseJson(text)
      expect(keyCodeOfText(text)).toBe(isObject(key) ? keyCode(key as JsonObject) : undefined)
    }),
    fuzzing(300),
  )
})

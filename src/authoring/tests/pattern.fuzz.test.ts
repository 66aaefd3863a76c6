import fc from 'fast-check'
import { expect, test } from 'vitest'
import { encode } from '../../model/code.ts'
import type { Json } from '../../model/json.ts'
import { json } from '../../model/testing/arbitraries.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { differencesOf } from './match.ts'
import { patternOf } from './pattern.ts'

const fits = (written: Json, actual: Json): boolean =>
  differencesOf(patternOf(written, [], { report() {}, manner: 'partial' }), actual).length === 0

test('a literal fits just the values that equal it', () => {
  fc.assert(
    fc.property(json, json, (one, other) => {
      expect(fits({ $literal: one }, one)).toBe(true)
      expect(fits({ $literal: one }, other)).toBe(encode(one) === encode(other))
    }),
    fuzzing(200),
  )
})

test('any operator with any operand is refused, or gives differences that lie inside it', () => {
  const name = fc.constantFrom(
    ...'$exact $contains $lacks $unordered $count $matches $absent $gt a'.split(' '),
  )
  const { written } = fc.letrec<{ written: Json }>((tie) => ({
    written: fc.oneof(
      { maxDepth: 3 },
      json,
      fc.dictionary(name, tie('written'), { maxKeys: 2 }),
      fc.array(tie('written'), { maxLength: 2 }),
    ),
  }))
  fc.assert(
    fc.property(written, json, (own, actual) => {
      const places: unknown[] = []
      const pattern = patternOf(own, ['here'], {
        report: ({ path }) => places.push(path[0]),
        manner: 'partial',
      })
      places.push(...differencesOf(pattern, actual).map(({ at }) => at[0]))
      expect(places.filter((place) => place !== 'here')).toEqual([])
    }),
    fuzzing(200),
  )
})

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { isJson, stringifyJson } from '../model/json.ts'
import { json } from '../model/testing/arbitraries.ts'
import { fuzzing } from '../model/testing/fuzz.ts'
import { JSON_PIECES, mutated } from '../model/testing/mutated.ts'
import { markLongNumbers } from './long-numbers.ts'

test('marking changes nothing but long numbers, and makes no JSON of what is none', () => {
  fc.assert(
    fc.property(mutated(json.map(stringifyJson), JSON_PIECES), (text) => {
      const marked = markLongNumbers(text, 'MARK') ?? text
      expect(isJson(marked)).toBe(isJson(text))
      expect(marked.replace(/"MARK[nx]([^"]+)"/g, '$1')).toBe(text)
    }),
    fuzzing(500),
  )
})

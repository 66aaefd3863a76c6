import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { type Json, parseJson, stringifyJson } from '../model/json.ts'
import { MillraceError } from '../model/problem.ts'
import { json } from '../model/testing/arbitraries.ts'
import { fuzzing } from '../model/testing/fuzz.ts'
import { attempt, JSON_PIECES, mutated } from '../model/testing/mutated.ts'
import { JsonFile } from './json-file.ts'
import { parseYaml } from './yaml.ts'

/** The value, or else the code of a refusal that has a place and a fix. */
function outcomeOf(read: () => { value: Json }): { value: Json } | string {
  try {
    return { value: read().value }
  } catch (error) {
    if (!(error instanceof MillraceError)) throw error
    const [problem] = error.problems
    expect(problem).toMatchObject({ place: expect.stringMatching(/^f:\d+:\d+$/), fix: expect.any(String) })
    return problem?.code as string
  }
}

test('a JSON file is read as `JSON.parse` reads it, or refused at a place', () => {
  fc.assert(
    fc.property(mutated(json.map(stringifyJson), [...JSON_PIECES, '//', '/*', '*/']), (text) => {
      const outcome = outcomeOf(() => new JsonFile(text, 'f'))
      const value = attempt(() => parseJson(text))
      if (value !== undefined && outcome !== 'duplicate-key') expect(outcome).toEqual({ value })
      else if (!/\/[/*]|,\s*[\]}]/.test(text)) expect(outcome).toBeTypeOf('string')
    }),
    fuzzing(500),
  )
})

test('a YAML file is read as the library reads it alone, or refused at a place', () => {
  const samples = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }).map((value) => stringify(value)),
    fc.constant('a: &x { b: [1, 0x1f, "c"] }\nd:\n  <<: *x\n  e: |\n    f\n  ? g\n  : - -.5e3\n    - *x\n'),
  )
  const pieces = [
    ...'{}[]"\',:-?&*!|>#% \n\t\u00a00.',
    ': ',
    '- ',
    '&x ',
    '*x',
    '!!int ',
    '!!float ',
    '---\n',
  ]
  fc.assert(
    fc.property(mutated(samples, pieces), (text) => {
      const outcome = outcomeOf(() => parseYaml(text, 'f'))
      // Ours merges only under a plain key, and keeps every digit.
      if (typeof outcome === 'string' || text.includes('<<')) return
      const expected = parse(text, { schema: 'core', stringKeys: true, logLevel: 'silent' })
      expect(JSON.stringify(JSON.parse(stringifyJson(outcome.value)))).toBe(JSON.stringify(expected ?? null))
    }),
    fuzzing(300),
  )
})

test('a YAML alias means the latest anchor of its name, also one on a key, and never the value around it', () => {
  expect(parseYaml('a: &x 1\n&x b: *x', 'f').value).toEqual({ a: 1, b: 'b' })
  expect(outcomeOf(() => parseYaml('a: &x 1\nb: &x [*x]', 'f'))).toBe('unknown-alias')
})

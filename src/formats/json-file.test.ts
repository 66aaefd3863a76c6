import { assert, jsonValue, property } from 'fast-check'
import { expect, test } from 'vitest'
import { parseJson, stringifyJson } from '../model/json.ts'
import { JsonFile } from './json-file.ts'

test('reads any JSON as `parseJson` does', () => {
  assert(
    property(jsonValue({ stringUnit: 'binary' }), (value) => {
      const text = JSON.stringify(value, null, '\t')
      expect(new JsonFile(text, 'f').value).toEqual(parseJson(text))
    }),
  )
})

test('keeps long numbers, `__proto__`, and slashes in text', () => {
  const text = '{"__proto__":[9007199254740993],"url":"a://b/*c*/"}'
  expect(stringifyJson(new JsonFile(text, 'f').value)).toBe(text)
})

test('places a key, a value, and what is missing', () => {
  const file = new JsonFile('{\n  "a": [1,\n    {"b": 2}]\n}', 'f')
  expect(file.placeOf(['a', 1, 'b'], 'key')).toBe('f:3:6')
  expect(file.placeOf(['a', 1, 'b'], 'value')).toBe('f:3:11')
  expect(file.placeOf(['a', 5, 'c'], 'value')).toBe('f:2:3')
})

test.each([
  [' ', 'f:1:2 bad-json: the file is empty.'],
  ['{"a": 1\n "b": 2}', 'f:2:2 bad-json: expected "," or "}".'],
  ['{"a": hunter2}', 'f:1:7 bad-json: expected a value.'],
  ['{"a": 007}', 'f:1:7 bad-json: expected a value.'],
  ['{“a”: 1}', 'f:1:2 bad-json: expected a name in double quotes.'],
  ['{"a" 1}', 'f:1:6 bad-json: expected ":".'],
  [
    '{"a": "C:\\dir"}',
    'f:1:7 bad-json: this text does not end on its line, or holds a tab or a lone backslash.',
  ],
  ['{"a": [1', 'f:1:9 bad-json: the file ends too early.'],
  ['{}}', 'f:1:3 bad-json: more follows the end of the JSON.'],
  ['{"a": 1, "a": 2}', 'f:1:10 duplicate-key: "a" is already set at f:1:2.'],
  ['['.repeat(300), 'f:1:202 bad-json: the file has more than 200 levels.'],
])('refuses faulty text %#', (text, message) => {
  expect(() => new JsonFile(text, 'f')).toThrow(message)
})

test('a long name above many values is not held once for each', () => {
  const name = 'k'.repeat(500_000)
  const file = new JsonFile(`{"${name}":[${'1,'.repeat(50_000)}\n2]}`, 'f')
  expect(file.placeOf([name, 50_000], 'value')).toBe('f:2:1')
})

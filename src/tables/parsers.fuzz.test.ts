import fc from 'fast-check'
import { expect, test } from 'vitest'
import { stringifyJson } from '../model/json.ts'
import * as any from '../model/testing/arbitraries.ts'
import { fuzzing } from '../model/testing/fuzz.ts'
import { isTopicName, matches } from '../mqtt/topic.ts'
import { Pattern } from './catalog/pattern.ts'
import { Template, Unpublishable } from './mqtt/publish/template.ts'
import { cellOf, jsonOf, Unfit } from './records/cells.ts'
import { FIELD_TYPES } from './records/fields.ts'
import { parsePath, readAt, withValueAt } from './steps/path.ts'

function textOf(...units: string[]): fc.Arbitrary<string> {
  return fc.array(fc.constantFrom(...units), { maxLength: 8 }).map((parts) => parts.join(''))
}

test('a path is read as it was written, and leads to what is written at it', () => {
  const name = fc.oneof(any.fieldName, textOf(...`a."'\\[]*`))
  const route = fc.array(fc.oneof(name, fc.integer({ min: -3, max: 3 })), { maxLength: 4 })
  const property = fc.property(
    name,
    route,
    fc.constantFrom('"', "'"),
    any.json,
    (field, route, quote, root) => {
      const parts = [field, ...route].map((part, at) => {
        if (typeof part === 'number') return `[${part < 0 ? `last-${-1 - part}` : part}]`
        if (/^[a-z_]+$/.test(part)) return at === 0 ? part : `.${part}`
        return `[${quote}${part.replaceAll('\\', '\\\\').replaceAll(quote, `\\${quote}`)}${quote}]`
      })
      expect(parsePath(parts.join(''))).toEqual({ field, route })
      const before = stringifyJson(root)
      const written = withValueAt(root, route, 'here')
      if (written !== undefined) expect(readAt(written, route)).toBe('here')
      expect(stringifyJson(root)).toBe(before)
    },
  )
  fc.assert(property, fuzzing(500))
})

test('any text is a path that begins with a field, or is none', () => {
  const property = fc.property(textOf(...`a."'\\[]*-0\n`, 'last', '9999999999'), (text) => {
    const { field, route } = parsePath(text) ?? { field: '', route: [] }
    expect(
      typeof field === 'string' && route.every((part) => typeof part === 'string' || Number.isInteger(part)),
    ).toBe(true)
  })
  fc.assert(property, fuzzing(1000))
})

const topicText = textOf('a', '/', '/', '{x}', '{x}', '{y}', '{', '}', '+', '#', '$', '.', '%', '\0', '😀')

test("a table's topic captures the levels that it was filled with", () => {
  let filled = 0
  const property = fc.property(topicText, any.text, (text, level) => {
    const pattern = new Pattern(text)
    const topic = pattern.isValid ? pattern.fill(() => level) : undefined
    if (topic === undefined) return
    expect(pattern.match(topic)).toEqual(pattern.captures.map(([field]) => [field, level]))
    filled++
  })
  fc.assert(property, fuzzing(1000))
  expect(filled).toBeGreaterThan(50)
})

test("a publisher's topic keeps any value within its level, or refuses it", () => {
  let filled = 0
  const value = fc.oneof(any.json, textOf(...'/+#$%\u0085\ufffe'))
  const property = fc.property(topicText, value, (text, x) => {
    const template = new Template(text)
    if (template.problem) return
    let topic: string
    try {
      topic = template.fill(stringifyJson({ x }), '{"y":1}')
    } catch (error) {
      expect(error).toBeInstanceOf(Unpublishable)
      return
    }
    expect([isTopicName(topic), matches(template.filter, topic), template.mayMatch(topic)]).toEqual([
      true,
      true,
      true,
    ])
    filled++
  })
  fc.assert(property, fuzzing(1000))
  expect(filled).toBeGreaterThan(50)
})

test('a field refuses a value, or shows it in a form that it takes again', () => {
  const texts = textOf(
    '2026-02-28',
    'T',
    '23:59',
    ':59.1234',
    'Z',
    '+01:00',
    'QQ==',
    '-',
    '1',
    'e',
    '.',
    '"',
    '\ufeff',
  )
  const value = fc.oneof(
    any.json,
    any.numberText,
    texts,
    texts.map(($binary) => ({ $binary })),
  )
  const property = fc.property(fc.constantFrom(...FIELD_TYPES), value, (type, value) => {
    const field = { name: 'f', type }
    let shown: ReturnType<typeof jsonOf>
    try {
      shown = jsonOf(field, cellOf(field, value))
    } catch (error) {
      expect(error).toBeInstanceOf(Unfit)
      return
    }
    expect(stringifyJson(jsonOf(field, cellOf(field, shown)))).toBe(stringifyJson(shown))
    if (type === 'json' || type === 'variant') expect(stringifyJson(shown)).toBe(stringifyJson(value))
  })
  fc.assert(property, fuzzing(2000))
})

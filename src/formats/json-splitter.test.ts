import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { fuzzing } from '../model/testing/fuzz.ts'
import { JsonSplitter } from './json-splitter.ts'
import { pieceLengths, splitAll } from './testing/pieces.ts'

/** Each record as its line and its compact value, or `!` and the text that was refused. */
function outline(text: string, lengths?: number[], bytesMax = 100_000): string[] {
  return splitAll(new JsonSplitter(bytesMax), text, lengths).map((record) =>
    'fault' in record ? `${record.line}! ${record.text}` : `${record.line} ${JSON.stringify(record.value)}`,
  )
}

const objects = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 }), { maxKeys: 4 }), {
  maxLength: 5,
})

describe('valid JSON', () => {
  it.each([
    ['lines', '{"a":1}\n\n{"a":2}', ['1 {"a":1}', '3 {"a":2}']],
    ['CRLF and CR', '{"a":1}\r\n{"a":2}\r{"a":3}\r', ['1 {"a":1}', '2 {"a":2}', '3 {"a":3}']],
    ['an array on one line', '[{"a":1},{"a":"],"}]', ['1 {"a":1}', '1 {"a":"],"}']],
    ['an array with a last comma', '[\n  {"a":1},\n  {"a":2},\n]', ['2 {"a":1}', '3 {"a":2}']],
    ['two arrays', '[{"a":1}]\n[\n{"a":2}]', ['1 {"a":1}', '3 {"a":2}']],
    ['objects side by side', '{"a":1}{"a":2} {"a":3}\n', ['1 {"a":1}', '1 {"a":2}', '1 {"a":3}']],
    ['inner objects at the margin', '{"a":[\n{"b":1},\n{"b":2}\n]}', ['1 {"a":[{"b":1},{"b":2}]}']],
    ['a text sequence', '\x1e{"a":1}\n\x1e{"a":2}\n', ['1 {"a":1}', '2 {"a":2}']],
    ['items that are no objects', '[1,"a,b",null]', ['1 1', '1 "a,b"', '1 null']],
    ['an array among lines', '{"a":1}\n[1,2]\n{"a":2}', ['1 {"a":1}', '2 [1,2]', '3 {"a":2}']],
    ['an empty array', ' [ ]\n', []],
  ])('reads %s', (_, text, expected) => {
    expect(outline(text)).toEqual(expected)
  })

  it('gives the same values however they are laid out and divided', () => {
    const indents = fc.constantFrom('', '  ', '\t', 'none')
    fc.assert(
      fc.property(objects, indents, fc.boolean(), pieceLengths, (values, indent, asArray, lengths) => {
        const print = (value: unknown): string =>
          indent === 'none'
            ? JSON.stringify(value, null, 1).replace(/^ +/gm, '')
            : JSON.stringify(value, null, indent)
        const text = asArray ? print(values) : values.map(print).join('\n')
        const read = outline(text, lengths).map((entry) => entry.replace(/^\d+ /, ''))
        expect(read).toEqual(values.map((value) => JSON.stringify(value)))
      }),
      fuzzing(400),
    )
  })
})

describe('broken JSON', () => {
  it.each([
    ['words', 'oops\nmore\n{"a":1}', ['1! oops', '2! more', '3 {"a":1}']],
    ['a bad item', '[{"a":1},{"a":tru},{"a":3}]', ['1 {"a":1}', '1! {"a":tru}', '1 {"a":3}']],
    ['a printed item', '[\n {\n  "a": "x\n },\n {\n  "a": 2\n }\n]', ['2! {\n  "a": "x\n }', '5 {"a":2}']],
    ['an item without its end', '[\n {"a":1,\n {"a":2}\n]', ['2! {"a":1,', '3 {"a":2}']],
    ['a line before an array', '{\n,[\n{"a":1}', ['1! {', '2! [', '3 {"a":1}']],
    ['an array without its end', '[{"a":1},\n', ['1 {"a":1}', '2! ']],
    ['an array cut inside an item', '[{"a":1},\n{"a', ['1 {"a":1}', '2! {"a']],
  ])('keeps the neighbours of %s', (_, text, expected) => {
    expect(outline(text)).toEqual(expected)
  })

  it('loses only the lines that were cut short, wherever that was', () => {
    const line = fc.record({ value: fc.jsonValue({ maxDepth: 2 }), cut: fc.option(fc.nat(), { freq: 2 }) })
    fc.assert(
      fc.property(fc.array(line, { maxLength: 8 }), pieceLengths, (lines, lengths) => {
        const texts = lines.map(({ value, cut }, id) => {
          const whole = JSON.stringify({ id, value })
          return cut === null ? whole : whole.slice(0, 1 + (cut % (whole.length - 1)))
        })
        const expected = texts.map(
          (text, at) => `${at + 1}${lines[at]?.cut === null ? '' : '!'} ${text.trimEnd()}`,
        )
        expect(outline(texts.join('\n'), lengths)).toEqual(expected)
      }),
      fuzzing(400),
    )
  })

  it('reads any text alike, however it is divided', () => {
    const noise = fc.string({
      unit: fc.constantFrom(...'{}[]",:\\ \n\r1', '{"a":1}', '"a":'),
      maxLength: 40,
      size: 'max',
    })
    fc.assert(
      fc.property(noise, pieceLengths, (text, lengths) => {
        expect(outline(text, lengths)).toEqual(outline(text))
      }),
      fuzzing(5000),
    )
  })

  it('rejects thousands of unfinished lines one by one', () => {
    expect(outline('{"a":\n'.repeat(5000))).toHaveLength(5000)
  })

  it('keeps only an excerpt of an oversize record, and reads on', () => {
    const big = JSON.stringify({ a: ['é'.repeat(30_000), { b: 1 }] }, null, 1)
    const [first, second, ...rest] = splitAll(new JsonSplitter(2000), `[${big},{"a":2}]`, [700])
    expect(first).toMatchObject({ line: 1, fault: expect.stringContaining('limits.messageSize') })
    expect(first?.text).toBe(`${big.slice(0, 1024)}…`)
    expect([second, ...rest]).toEqual([{ line: 8, text: '{"a":2}', value: { a: 2 } }])
  })

  it('measures a record in bytes', () => {
    expect(outline('{"a":"éé"}\n{"a":"ee"}\n', undefined, 11)).toEqual(['1! {"a":"éé"}', '2 {"a":"ee"}'])
  })
})

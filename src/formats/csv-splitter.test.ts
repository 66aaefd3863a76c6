import { parse } from 'csv-parse/sync'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { fuzzing } from '../model/testing/fuzz.ts'
import { CsvSplitter } from './csv-splitter.ts'
import { pieceLengths, splitAll } from './testing/pieces.ts'

function outline(text: string, lengths?: number[], bytesMax = 100_000): unknown[] {
  return splitAll(new CsvSplitter(',', bytesMax), text, lengths).map((row) =>
    'fault' in row ? `${row.line}! ${row.text}` : [row.line, ...row.cells],
  )
}

const cellText = fc.string({ unit: fc.constantFrom(...'aé😀 ,;"\n\r') })

describe('CsvSplitter', () => {
  it('agrees with csv-parse on RFC 4180, however the text is divided', () => {
    const cell = fc
      .tuple(cellText, fc.boolean())
      .map(([text, quote]) => (quote || /[,"\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text))
    const rows = fc.array(fc.array(cell, { minLength: 2, maxLength: 4 }))
    fc.assert(
      fc.property(rows, fc.constantFrom('\n', '\r\n', '\r'), pieceLengths, (table, lineEnd, lengths) => {
        const text = table.map((row) => row.join(',')).join(lineEnd)
        const cells = splitAll(new CsvSplitter(',', 100_000), text, lengths).map(
          (row) => 'cells' in row && row.cells,
        )
        expect(cells).toEqual(parse(text, { relax_column_count: true }))
      }),
      fuzzing(400),
    )
  })

  it('reads any text alike, however it is divided', () => {
    fc.assert(
      fc.property(fc.array(cellText), pieceLengths, (parts, lengths) => {
        expect(outline(parts.join(''), lengths)).toEqual(outline(parts.join('')))
      }),
      fuzzing(3000),
    )
  })

  it('counts the lines inside cells', () => {
    expect(outline('1,"a\r\nb\nc"\r\n2,d')).toEqual([
      [1, '1', 'a\r\nb\nc'],
      [4, '2', 'd'],
    ])
  })

  it('keeps stray quotes as text', () => {
    expect(outline('5" nail,"Big" deal, "a,b" ')).toEqual([[1, '5" nail', '"Big" deal', 'a,b']])
  })

  it.each([
    ['no quote follows', '1,"a\n2,b\n3,c', ['1! 1,"a', [2, '2', 'b'], [3, '3', 'c']]],
    ['a quoted cell follows', '1,"a\n2,b\n3,"c"', ['1! 1,"a', [2, '2', 'b'], [3, '3', 'c']]],
    ['every cell is quoted', '"1","a\n"2","b"\n', ['1! "1","a', [2, '2', 'b']]],
  ])('loses one line to an unclosed quote when %s', (_, text, expected) => {
    expect(outline(text)).toEqual(expected)
  })

  it('refuses an oversize cell of many lines as one row', () => {
    const rows = splitAll(new CsvSplitter(',', 100), `1,"${'9,x\n'.repeat(500)}"\n2,b`, [64])
    expect(rows).toMatchObject([
      { line: 1, fault: expect.stringContaining('limits.messageSize') },
      { line: 502 },
    ])
  })

  it('gives up on an endless line before its end, and reads on after it', () => {
    const splitter = new CsvSplitter(',', 100)
    const megabyte = 'x'.repeat(2 ** 20)
    const early = Array.from({ length: 40 }, () => splitter.push(megabyte)).flat()
    expect(early).toMatchObject([{ line: 1, fault: expect.stringContaining('limits.messageSize') }])
    expect(splitter.push('x\r\n2,b\n')).toMatchObject([{ line: 2, cells: ['2', 'b'] }])
  })
})

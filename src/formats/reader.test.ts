import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { fuzzing } from '../model/testing/fuzz.ts'
import { ByteSource } from './byte-source.ts'
import { detectLayout, type Layout } from './csv-layout.ts'
import { CsvSplitter } from './csv-splitter.ts'
import { CsvTable } from './csv-table.ts'
import { Reader } from './reader.ts'
import { inPieces, pieceLengths, streamOf } from './testing/pieces.ts'
import type { Content, Upload } from './upload.ts'

/** The text of each line, or `!` and its fault. */
async function linesOf(content: Content, encoding?: string): Promise<string[]> {
  const reader = new Reader({ content }, await ByteSource.of({ content }), encoding)
  const lines: string[] = []
  for await (const rows of reader.records(new CsvSplitter(',', 1000))) {
    lines.push(...rows.map((row) => ('fault' in row ? `! ${row.fault}` : row.text)))
  }
  return lines
}

async function formatOf(text: string | Uint8Array, hints: Partial<Upload> = {}): Promise<string> {
  const upload = { ...hints, content: Buffer.from(text) }
  return (await new Reader(upload, await ByteSource.of(upload), undefined).begin()).format
}

const TEXT = 'id,name\r\n1,Zoë 😀\r\n2,東京'
const utf16 = (text: string): Buffer => Buffer.from(text, 'utf16le')

describe('encodings', () => {
  it.each([
    ['UTF-8', Buffer.from(TEXT)],
    ['UTF-8 with a mark', Buffer.from(`\ufeff${TEXT}`)],
    ['UTF-16LE', utf16(`\ufeff${TEXT}`)],
    ['UTF-16BE', utf16(`\ufeff${TEXT}`).swap16()],
    ['UTF-16LE without a mark', utf16(TEXT)],
    ['UTF-16BE without a mark', utf16(TEXT).swap16()],
    ['gzip', gzipSync(TEXT)],
    ['gzip in two members', Buffer.concat([gzipSync(TEXT.slice(0, 5)), gzipSync(TEXT.slice(5))])],
  ])('reads %s in pieces of any size', async (_, bytes) => {
    for (const length of [1, 2, 3, 5, 1000]) {
      expect(await linesOf(streamOf(inPieces(bytes, [length])))).toEqual(TEXT.split('\r\n'))
    }
  })

  it('falls back on Windows-1252, also after a long run of ASCII', async () => {
    const bytes = Buffer.from(`${'plain\n'.repeat(50_000)}\x84gro\xdf\x93 \x80 caf\xe9`, 'latin1')
    expect((await linesOf(bytes)).at(-1)).toBe('„groß“ € café')
  })

  it('falls back on the encoding that is set, but not for UTF-8', async () => {
    expect(await linesOf(Buffer.from('\xa3\xf3d\x9f', 'latin1'), 'windows-1250')).toEqual(['Łódź'])
    expect(await linesOf(Buffer.from('Łódź'), 'windows-1250')).toEqual(['Łódź'])
  })

  it('refuses only the line with stray bytes in UTF-8, even the first', async () => {
    const bytes = Buffer.concat([Buffer.from('caf\xc3\n', 'latin1'), Buffer.from('Zoë\n\ufffd😀')])
    expect(await linesOf(bytes)).toEqual([expect.stringMatching(/^! .*not UTF-8/), 'Zoë', '\ufffd😀'])
  })

  it('reads any bytes alike, however they are divided', async () => {
    const bytes = fc.array(fc.constantFrom(0x61, 0x0a, 0x0d, 0xc3, 0xa9, 0xe2, 0x82, 0xf0, 0x9f, 0xff), {
      size: 'medium',
    })
    await fc.assert(
      fc.asyncProperty(
        bytes.map((list) => Buffer.from(list)),
        pieceLengths,
        async (whole, lengths) => {
          expect(await linesOf(streamOf(inPieces(whole, lengths)))).toEqual(await linesOf(whole))
        },
      ),
      fuzzing(400),
    )
  })
})

describe('gzip', () => {
  it('gives every whole row before a cut, and refuses the row that was cut', async () => {
    const rows = Array.from({ length: 3000 }, (_, id) => `${id},${id * 7919}`)
    const packed = gzipSync(rows.join('\n'))
    const lines = await linesOf(packed.subarray(0, packed.length - 200))
    expect(lines.pop()).toMatch(/^! the gzip data is damaged/)
    expect(lines.length).toBeGreaterThan(2800)
    expect(lines).toEqual(rows.slice(0, lines.length))
  })

  it('passes over a bomb', async () => {
    const bomb = Array(100).fill(gzipSync('x'.repeat(2 ** 20)))
    const lines = await linesOf(Buffer.concat([...bomb, gzipSync('\nafter')]))
    expect(lines).toEqual([expect.stringContaining('limits.messageSize'), 'after'])
  })
})

describe('tables', () => {
  it.each([
    ['a wide header', `id${',c'.repeat(4000)}\n${'1\n'.repeat(300)}`, 300],
    ['a quote that is never closed', `id,c\n1,"\n${'1,2\n'.repeat(70_000)}`, 70_001],
  ])('come in small batches after %s', async (_, text, count) => {
    const upload = { content: Buffer.from(text) }
    const reader = new Reader(upload, await ByteSource.of(upload), undefined)
    const { sample, isWhole } = await reader.begin()
    const layout = detectLayout(sample, isWhole, { tabsFirst: false, expected: ['id'] }) as Layout
    const lines: number[] = []
    for await (const rows of reader.records(new CsvTable(layout, 2 ** 20))) {
      expect(rows.length * layout.width).toBeLessThan(140_000)
      for (const { line } of rows) lines.push(line)
    }
    expect(lines.map((line, at) => line - at).join('')).toBe('2'.repeat(count))
  })
})

describe('formats', () => {
  it.each<[string, Partial<Upload>, string]>([
    ['{"a":1}\n', { name: 'wrong.csv' }, 'json'],
    ['\n [ {"a":1}]', { name: 'data.txt' }, 'json'],
    ['# a note, first\n{"a":1}\n', {}, 'json'],
    ['nonsense', {}, 'json'],
    ['a,b\n1,2', {}, 'csv'],
    ['[a],[b]\n1,2', { name: 'A.CSV.GZ' }, 'csv'],
    ['a\tb', { contentType: 'text/tab-separated-values; charset=utf-8' }, 'tsv'],
    ['a,b\n1,2', { contentType: 'application/x-ndjson' }, 'ndjson'],
    ['{"a"},b\n1,2', { format: 'csv' }, 'csv'],
  ])('takes %j with %j for %s', async (text, hints, format) => {
    expect(await formatOf(text, hints)).toBe(format)
  })

  it.each([
    [Buffer.from('PK\x03\x04\x14\0\x06\0'), /workbook.*\n.*CSV UTF-8/],
    [Buffer.from('d0cf11e0a1b11ae1', 'hex'), /workbook/],
    [Buffer.from(Array.from({ length: 500 }, (_, at) => (at * 37) % 256)), /not NDJSON/],
    [Buffer.from('<!DOCTYPE html><p>Not found, sorry'), /not NDJSON/],
  ])('refuses what is not text (%#)', async (bytes, message) => {
    await expect(formatOf(bytes, { name: 'data.csv' })).rejects.toThrow(message)
  })
})

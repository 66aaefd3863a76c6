import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { inPieces, streamOf } from '../formats/testing/pieces.ts'
import { Rig } from './testing/rig.ts'

const KEYED = { key: 'id' }
const CLEAN = 'id,name,zip,total\n1,Zoë,007,12.50\n2,,90210,-3\n'
const RECORDS = [
  '{"id":1,"name":"Zoë","zip":"007","total":12.50}',
  '{"id":2,"name":null,"zip":"90210","total":-3}',
]

describe('files as they are saved', () => {
  it.each(
    Object.entries({
      clean: CLEAN,
      tabs: CLEAN.replaceAll(',', '\t'),
      pipes: CLEAN.replaceAll(',', '|'),
      'semicolons and decimal commas': CLEAN.replaceAll(',', ';').replace('.', ','),
      'a sep= line': `sep=^\r\n${CLEAN.replaceAll(',', '^')}`,
      'a title': `Orders, April,,\n\n${CLEAN}`,
      'export details': `Exported,2026-04-03\nSorted by,id\n${CLEAN}`,
      'blank rows': `\n${CLEAN.replaceAll('\n', '\n,,,\n  \n')}\x1a`,
      'spaces around cells': CLEAN.replaceAll(',', ' , '),
      'every cell quoted': CLEAN.replace(/^.+$/gm, (line) => `"${line.replaceAll(',', '","')}"`),
      'empty columns on both sides': CLEAN.replace(/^.+$/gm, ',$&,,'),
      'a separator after every row': CLEAN.replace(/\d$/gm, '$&,'),
      'a key in capitals': CLEAN.replace('id', 'ID'),
      'two files joined': CLEAN.replace('\n2', '\n\ufeffid,name,zip,total\n2'),
    }),
  )('reads %s', async (_, text) => {
    const rig = await Rig.open(KEYED)
    expect(await rig.send(text, 'orders.csv')).toMatchObject({ rejected: [], warnings: [] })
    expect(await rig.records()).toEqual(RECORDS)
  })

  it('finds the header without the help of a key', async () => {
    const rig = await Rig.open({ keyless: true })
    await rig.send(`Orders\n\n${CLEAN}`)
    expect(await rig.records()).toEqual(RECORDS)
  })

  it('says so when the header is a guess, and obeys the settings', async () => {
    const rig = await Rig.open({ keyless: true })
    expect((await rig.send('1,a\n2,b')).warnings).toMatchObject([{ code: 'guessed-header' }])
    rig.reconfigure({ keyless: true, csv: { headerLine: 2, separator: ' ' } })
    await rig.send('x y\nn s\n3 c,d')
    expect((await rig.records()).at(-1)).toBe('{"n":3,"s":"c,d"}')
  })

  it.each(['3,a,b,c,d', '3,Smith, John,1,', '3,"open,1,x', 'Total,,,9.50', '(2 rows)', ',units,code,EUR'])(
    'rejects the row %s, which plays no part in typing',
    async (row) => {
      const rig = await Rig.open(KEYED)
      expect((await rig.send(CLEAN + row, 'orders.csv')).rejected).toMatchObject([
        { file: 'orders.csv', line: 4 },
      ])
      expect(await rig.records()).toEqual(RECORDS)
    },
  )

  it('keeps every column of an awkward header', async () => {
    const rig = await Rig.open(KEYED)
    const { warnings } = await rig.send('id,a,a,a_2,,__proto__\n1,p,q,r,s,t\n2')
    expect(warnings).toMatchObject([{ code: 'repeated-column' }])
    expect(await rig.records()).toEqual([
      '{"id":1,"a":"p","a_3":"q","a_2":"r","column_5":"s","__proto__":"t"}',
      '{"id":2,"a":null,"a_3":null,"a_2":null,"__proto__":null}',
    ])
  })

  it('tells the empty text from null', async () => {
    const rig = await Rig.open(KEYED)
    await rig.send('id,s,n\n1,"",""\n2,,5\n3, x ,NULL')
    expect(await rig.records()).toEqual([
      '{"id":1,"s":"","n":null}',
      '{"id":2,"s":null,"n":5}',
      '{"id":3,"s":" x ","n":null}',
    ])
  })

  it('fails once if the key has no column', async () => {
    const rig = await Rig.open({ key: 'zap' })
    await expect(rig.send(CLEAN, 'orders.csv')).rejects.toThrow(
      /orders.csv no-key-column.*\n.*Did you mean "zip"/,
    )
    expect(await rig.queue()).toEqual([])
  })
})

describe('typing', () => {
  it.each([
    [',', ['1', '9007199254740993'], '1 9007199254740993', []],
    [',', ['TRUE', 'false'], 'true false', []],
    [',', ['1', '+41'], '"1" "+41"', []],
    [',', ['1', '12E3'], '"1" "12E3"', []],
    [',', ['1', '1.5E+03'], '1 1.5E+03', []],
    [',', ['1', '2', 'n/a'], '"1" "2" "n/a"', ['number-or-text']],
    [',', ['"1,234.50"', '"2,000"'], '1234.50 2000', []],
    [',', ['"1,234"', '5'], '"1,234" "5"', ['number-or-text']],
    [',', ['"1,2"', '"3,4"'], '"1,2" "3,4"', ['number-or-text']],
    [';', ['1.234', '0,5'], '1234 0.5', []],
    [';', ['1.234', '5'], '1.234 5', ['decimal-mark']],
    [';', ['10.0.0.1', '03.04.2026'], '"10.0.0.1" "03.04.2026"', []],
  ])('with %j, %j gives %s', async (separator, cells, expected, warnings) => {
    const rig = await Rig.open(KEYED)
    const result = await rig.send(
      [`id${separator}v`, ...cells.map((cell, id) => id + separator + cell)].join('\n'),
    )
    expect(result.warnings.map(({ code }) => code)).toEqual(warnings)
    expect((await rig.records()).map((record) => /"v":(.*)\}/.exec(record ?? '')?.[1]).join(' ')).toBe(
      expected,
    )
  })

  it.each(['file', 'stream'])('looks at the whole of a long %s', async (kind) => {
    const rig = await Rig.open(KEYED)
    const rows = Array.from({ length: 30_000 }, (_, id) => `${id},${id},${'x'.repeat(60)}\n`)
    const bytes = Buffer.from(`id,zip,note\n${rows.join('')}30000,007,\n`)
    const path = join(rig.folder, 'long.csv')
    await writeFile(path, bytes)
    const content = kind === 'file' ? { path } : streamOf(inPieces(bytes, [50_000]))
    const shares: number[] = []
    const onProgress = ({ bytesRead }: { bytesRead: number }): number => shares.push(bytesRead / bytes.length)
    await rig.streams.send('things', [{ content, size: bytes.length }], { onProgress })
    expect((await rig.records()).map((record) => JSON.parse(record ?? '').zip)).toEqual([
      ...rows.map((_, id) => `${id}`),
      '007',
    ])
    expect(shares).toEqual(shares.toSorted((a, b) => a - b))
    expect(shares.at(-1)).toBe(1)
  })

  it('remembers the first file, until the column is declared', async () => {
    const rig = await Rig.open(KEYED)
    await rig.send('id,zip,code,later\n1,007,5,')
    rig.reconfigure(KEYED)
    const { rejected } = await rig.send('id,Zip,code,later\n2,10,6.5,1\n3,11,007,2')
    expect(rejected).toMatchObject([{ line: 3, reason: expect.stringContaining('streams.things.fields') }])
    await rig.runtime.replay({}, rig.reconfigure({ key: 'id', fields: { code: 'string' } }))
    expect((await rig.records()).slice(1)).toEqual([
      '{"id":2,"zip":"10","code":6.5,"later":1}',
      '{"id":3,"zip":"11","code":"007","later":2}',
    ])
  })

  it('gives files that arrive together the same types', async () => {
    const rig = await Rig.open(KEYED)
    await Promise.all([rig.send('id,zip\n1,007'), rig.send('id,zip\n2,10')])
    const types = (await rig.records()).map((record) => typeof JSON.parse(record ?? '').zip)
    expect(new Set(types).size).toBe(1)
  })

  it('replays a row as its file spelt it, once the date order is set', async () => {
    const settings = { key: 'id', fields: { at: 'date', n: 'decimal', j: 'json' } } as const
    const rig = await Rig.open(settings)
    await rig.send('id;at;n;j\n1;03/04/2026;1.234;[1, 2]\n2;13/04/2026;0,5;')
    await rig.runtime.replay({}, rig.reconfigure({ ...settings, dateOrder: 'dmy' }))
    expect(await rig.records()).toEqual([
      '{"id":2,"at":"2026-04-13","n":0.5,"j":null}',
      '{"id":1,"at":"2026-04-03","n":1234,"j":[1,2]}',
    ])
  })
})

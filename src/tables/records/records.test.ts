import { describe, expect, test } from 'vitest'
import { parseJson } from '../../model/json.ts'
import { fieldText } from '../../model/json-text.ts'
import { create, declared, insert, recordsIn, TablesRig } from '../testing/rig.ts'
import { bytesOf } from './cells.ts'
import { pageOf } from './paging.ts'
import { recordText } from './reader.ts'

async function withField(type, rest = {}) {
  const engine = await new TablesRig().open()
  await create(engine, 't', { fields: [{ name: 'v', type, ...rest }] })
  return engine
}

function textIn({ catalog, reader }, id, field) {
  const table = catalog.get('t')
  return fieldText(recordText(table, reader.get(table, id)), field)
}

describe('a field', () => {
  test.each([
    ['bit', ['true', 'false', ['1', 'true']], ['2', '"yes"']],
    ['tinyint', ['-128', '127', ['"7"', '7']], ['128', '1.5', 'true']],
    ['bigint', ['9223372036854775807', '-9223372036854775808'], ['9223372036854775808', '"x"']],
    ['double', ['1.5', '1e-300', '-2', ['"0.25"', '0.25']], ['1e999', '{}']],
    ['number', ['0.1', '12345678901234567890.123456789', '9007199254740993', '1e-300'], ['[]', '""']],
    ['date', ['"2026-02-28"'], ['"2026-02-30"', '"28/02/2026"']],
    ['time', ['"23:59:59.5"'], ['"24:00"']],
    ['timestamp', [['"2026-01-01T01:00:00+01:00"', '"2026-01-01T00:00:00.000Z"']], ['"soon"', '5']],
    ['varchar', ['"007"', '"{}"', '"é😀"', '""', ['7', '"7"']], ['"a\\u0000"']],
    ['varbinary', ['"AP8="', ['{"$binary":"AA=="}', '"AA=="']], ['"no base64"']],
    ['json', ['{"a":[1,12345678901234567890]}', '"text"', '7', '"7"', 'false'], []],
    ['variant', ['{"a":1}', '"text"', '"7"', '7', '"true"', 'true', '{"$binary":"AP8="}'], []],
  ])('of the type %s gives back what fits, and refuses the rest', async (type, fitting, unfit) => {
    const engine = await withField(type)
    for (const [given, back = given] of fitting.map((each) => [each].flat())) {
      const [id] = await insert(engine, 't', { v: parseJson(given) })
      expect(textIn(engine, id, 'v')).toBe(back)
    }
    for (const given of unfit)
      await expect(insert(engine, 't', { v: parseJson(given) })).rejects.toThrow(
        `${type} field "v" cannot hold`,
      )
  })

  test('counts its length in bytes', async () => {
    await expect(insert(await withField('char', { length: 3 }), 't', { v: 'éé' })).rejects.toThrow('4 bytes')
  })
})

describe('a payload', () => {
  test.each([
    [Buffer.from('{ "a": 1.10,\n"b": 12345678901234567890 }'), '{"a":1.10,"b":12345678901234567890}'],
    [Buffer.from('\uFEFF{"a":1}'), '{"a":1}'],
    [Buffer.from('21.50'), '21.50'],
    [Buffer.from('{"a":'), '"{\\"a\\":"'],
    [Buffer.from('007'), '"007"'],
    [Buffer.alloc(0), '""'],
    [Buffer.from([0xff, 0xfe]), '{"$binary":"//4="}'],
    [Buffer.from('a\0b'), '{"$binary":"YQBi"}'],
    [Buffer.from([0xed, 0xa0, 0x80]), '{"$binary":"7aCA"}'],
  ])('%j is kept byte for byte, and shown as %s', async (bytes, shown) => {
    const engine = await withField('bit')
    const [id] = await insert(engine, 't', { source_payload: bytes })
    const table = engine.catalog.get('t')
    expect(
      bytesOf(table.field('source_payload'), engine.reader.get(table, id).row.get('source_payload')),
    ).toEqual(bytes)
    expect(textIn(engine, id, 'source_payload')).toBe(shown)
  })
})

describe('an insert', () => {
  test('gets ids, a time and one change id', async () => {
    const engine = await withField('integer')
    await insert(engine, 't', { V: 1, metadata: { a: 1 } }, {})
    await insert(engine, 't', {})
    const stamped = { create_ts: '2026-01-01T00:00:00.000Z', error: false, log: null, debug: null }
    expect(recordsIn(engine, 't')).toMatchObject([
      { id: 1, changeid: 1, v: 1, metadata: { a: 1 }, ...stamped },
      { id: 2, changeid: 1, v: null, metadata: null },
      { id: 3, changeid: 2 },
    ])
  })

  test.each([
    [{ v: 1, id: 9 }, 'record 2 read-only-field'],
    [{ v: 1, error: true }, 'record 2 read-only-field'],
    [{ v: 1, mqtt_retain: 1 }, 'record 2 read-only-field'],
    [{ v: 1, metadta: {} }, 'Did you mean "metadata"?'],
    [{ v: null }, '"v" is not nullable'],
    [{ v: 1, source_payload: 'x'.repeat(5 * 2 ** 20) }, 'limits.messageSize'],
  ])('stores nothing if one record is at fault (%#)', async (record, reason) => {
    const engine = await withField('integer', { nullable: false })
    await expect(insert(engine, 't', { v: 1 }, record)).rejects.toThrow(reason)
    expect(await insert(engine, 't', { v: 1 })).toEqual([1])
  })

  test('is refused if its table is deleted and made anew meanwhile', async () => {
    const engine = await withField('integer')
    const replacing = engine.file.write(() => {
      engine.editor.remove(engine.catalog.get('t'))
      engine.editor.create('t')
    })
    await expect(insert(engine, 't', { v: 1 })).rejects.toThrow('the table has been deleted')
    await replacing
    expect(recordsIn(engine, 't')).toEqual([])
  })

  test('leaves its neighbours in a transaction alone when it fails', async () => {
    const engine = await withField('integer')
    const { id: tableId } = engine.catalog.get('t')
    const append = (topic, fails) =>
      engine.file.write(() => {
        const id = engine.appender.append({ tableId, row: new Map([['create_ts', '']]), topic })
        if (fails) throw new Error('planted')
        return id
      })
    const outcomes = await Promise.allSettled([append('a'), append('b', true), append('b')])
    expect(outcomes.map(({ value }) => value)).toEqual([1, undefined, 2])
    expect(recordsIn(engine, 't').map(({ topic }) => topic)).toEqual(['a', 'b'])
    expect(engine.reader.tally(engine.catalog.get('t'))).toEqual({ lastId: 2, records: 2, errors: 0 })
  })

  test('counts a level as a value, and refuses two values for one field', async () => {
    const fields = [{ name: 'n', type: 'integer', owner: 'user', nullable: false }]
    const engine = await new TablesRig().open({ declarations: [declared('t', { fields, topics: ['{n}'] })] })
    expect(await engine.intake.insert('t', [[], [['n', 7]]], '7')).toEqual([1, 2])
    await expect(engine.intake.insert('t', [[['n', 8]]], '7')).rejects.toThrow('differs from its level')
    await expect(insert(engine, 't', { n: 1, N: 2 })).rejects.toThrow('given twice')
  })

  test('takes levels from its topic, or its topic from its fields', async () => {
    const fields = [{ name: 'n', type: 'integer', owner: 'user' }]
    const engine = await new TablesRig().open({
      declarations: [declared('t', { fields, topics: ['m/{n}'] })],
    })
    await engine.intake.insert('t', [[]], 'm/7')
    await engine.intake.insert('t', [[]], 'm/x')
    await insert(engine, 't', { n: 8 }, {})
    expect(recordsIn(engine, 't').map(({ n, topic, error }) => [n, topic, error])).toEqual([
      [7, 'm/7', false],
      [null, 'm/x', true],
      [8, 'm/8', false],
      [null, null, false],
    ])
  })
})

test('pages give each record once, in either direction, and go on when the table grows', async () => {
  const fields = [{ name: 'n', type: 'integer', owner: 'user' }]
  const engine = await new TablesRig().open({ declarations: [declared('t', { fields, topics: ['{n}'] })] })
  const walk = async (paging) => {
    const ids = []
    for (let cursor = paging.cursor; ; ) {
      const page = await pageOf(engine, { ...paging, table: 't', cursor }, 2)
      ids.push(...page.items.map((item) => JSON.parse(item).id))
      cursor = page.cursor
      if (!page.more) return [ids, cursor]
    }
  }
  expect([await walk({}), await walk({ newest: true })]).toEqual([
    [[], '0'],
    [[], null],
  ])
  for (const topic of ['1', 'x', '3', 'y', '5']) await engine.intake.insert('t', [[]], topic)
  expect(await walk({})).toEqual([[1, 2, 3, 4, 5], '5'])
  expect(await walk({ newest: true })).toEqual([[5, 4, 3, 2, 1], null])
  expect(await walk({ errors: true })).toEqual([[2, 4], '5'])
  expect(await walk({ errors: true, newest: true })).toEqual([[4, 2], null])
  await insert(engine, 't', {})
  expect(await walk({ cursor: '5' })).toEqual([[6], '6'])
  await expect(walk({ cursor: '-1' })).rejects.toThrow('bad-cursor')
})

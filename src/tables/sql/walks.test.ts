import { expect, test } from 'vitest'
import { numberFrom } from '../../model/exact-number.ts'
import type { JsonObject } from '../../model/json.ts'
import { limitsSettings } from '../../model/limits.ts'
import { Dice } from '../../model/testing/dice.ts'
import type { Engine } from '../engine.ts'
import { create, insert, TablesRig } from '../testing/rig.ts'
import { parseFilter } from './filter/parse.ts'
import { QueryWalk, type Stretch, TableWalk } from './walks.ts'

const FIELDS = [
  { name: 'qty', type: 'integer' },
  { name: 'name', type: 'varchar' },
  { name: 'price', type: 'money' },
] as const

async function stocked(records: JsonObject[], limits: object = {}): Promise<Engine> {
  const engine = await new TablesRig().open({ limits: limitsSettings.parse(limits) })
  await create(engine, 'stock', { fields: FIELDS })
  await insert(engine, 'stock', ...records)
  return engine
}

function walkOf(engine: Engine, filter: string): TableWalk {
  return new TableWalk(engine.catalog.get('stock').id, parseFilter(filter))
}

function idsIn({ result }: Stretch): number[] {
  return result.rows.map(([id]) => Number(id))
}

async function matching(engine: Engine, filter: string): Promise<number[]> {
  return idsIn(await walkOf(engine, filter).read(engine, 0, 100))
}

test('a filter selects what the same expression selects in JavaScript', async () => {
  const dice = new Dice(7)
  const records = Array.from({ length: 30 }, (_, at) => ({ id: at + 1, qty: dice.below(9) - 3 }))
  const engine = await stocked(records.map(({ qty }) => ({ qty })))
  const chain = (operators: string[], part: () => string): string =>
    dice.list(1, 3, part).reduce((text, next) => `${text} ${dice.pick(operators)} ${next}`)
  const term = (): string => dice.pick(['qty', 'id', '- qty', '2', '0x3', '(id % 4)', '(qty & 1 | 4)'])
  const sum = (): string => chain(['+', '-', '*'], term)
  const clause = (depth: number): string =>
    depth > 0 && dice.chance(30)
      ? `${dice.pick(['', '!'])}(${chain(['&&', '||'], () => clause(depth - 1))})`
      : `${sum()} ${dice.pick(['==', '!=', '<', '<=', '>', '>='])} ${sum()}`
  for (let round = 0; round < 60; round++) {
    const filter = chain(['&&', '||'], () => clause(2))
    const holds = new Function('{ id, qty }', `return ${filter}`) as (record: object) => boolean
    expect(await matching(engine, filter), filter).toEqual(records.filter(holds).map(({ id }) => id))
  }
})

test('filters know text, null, long decimals, times and JSON, and refuse what they do not know', async () => {
  const engine = await stocked([
    { qty: 7, name: 'Bolt [m4]', price: 2, source_payload: { axes: [{ rpm: 900 }] } },
    { name: `x" OR 1=1; --`, price: numberFrom('-0.12345678901234567890123'), source_payload: 'no JSON' },
    { qty: 0, name: 'nut', price: 3.5 },
  ])
  const selections: [string, number[]][] = [
    ['NAME == "x\\" OR 1=1; --"', [2]],
    ['qty IS NULL || qty == 0', [2, 3]],
    ['qty != null && qty is not null', [1, 3]],
    ['qty != 7', [3]],
    ["qty = 7 OR qty <> 7 and name = 'nut'", [1, 3]],
    ['qty / 2 == 3 && qty / 2.0 == 3.5', [1]],
    ['price > 1', [1, 3]],
    ['price == -0.12345678901234567890123', [2]],
    ['price == -0.12345678901234567890124', []],
    ['create_ts == "2026-01-01T01:00:00+01:00" && !error', [1, 2, 3]],
    ['source_payload.axes[0].rpm > 100', [1]],
    [`strcmp(name, 'nut') < 0 && stricmp(name, "BOLT [M4]") == 0 && strlen(name) == 9`, [1]],
    ['strnicmp(name, "NUx", 2) == 0 && strncmp(name, "NUx", 2) > 0', [3]],
    ['matchi(name, "b?lt [*") && !match(name, "b*")', [1]],
    ['floor(price) == atoi("3") && ceil(price) == 4 && fmod(price, 2) == fabs(-atof("1.5"))', [3]],
  ]
  for (const [filter, ids] of selections) expect(await matching(engine, filter), filter).toEqual(ids)

  const refusals: [string, string][] = [
    ['qty ? 3', 'at character 5, an operator should be where ? is'],
    ['qty > 3; DROP TABLE stock', 'at character 8'],
    ['name == "open', 'at character 9'],
    ['(qty > 3', 'it ends where ")" should follow'],
    ['qyt > 3', 'Did you mean "qty"?'],
    ['constructor(1)', 'there is no function constructor()'],
    ['strcmp(name)', 'Give it 2'],
    ['name == "\\d"', 'is no escape'],
    ['('.repeat(5000), 'nested more than 100 deep'],
    [`1${'+1'.repeat(8000)}`, 'too complex'],
    [`${'strcmp('.repeat(40)}name${', "a")'.repeat(40)}`, 'too complex'],
    ['1'.repeat(20_000), 'longer than'],
  ]
  for (const [filter, message] of refusals) await expect(matching(engine, filter)).rejects.toThrow(message)
})

test('walks move as an index into a list does, also when pages are cut short', async () => {
  const records = Array.from({ length: 20 }, (_, at) => ({ qty: at % 3, name: 'x'.repeat(at * 40) }))
  const engine = await stocked(records, { sqlRows: 4, sqlResultSize: '2KiB' })
  const ids = records.flatMap(({ qty }, at) => (qty > 0 ? [at + 1] : []))
  for (const walk of [
    walkOf(engine, 'qty > 0'),
    new QueryWalk({ sql: 'SELECT * FROM stock WHERE qty > 0' }),
  ]) {
    const dice = new Dice(3)
    let [position, index] = [await walk.end(engine), ids.length]
    for (let round = 0; round < 60; round++) {
      const count = dice.pick([-30, -5, -2, -1, 1, 2, 5, 30])
      if (dice.chance(30)) {
        position = await walk.move(engine, position, count)
        index = Math.max(0, Math.min(ids.length, index + count))
        continue
      }
      const stretch = await walk.read(engine, position, count)
      const ahead = count < 0 ? ids.slice(0, index).reverse() : ids.slice(index)
      const taken = Math.max(1, Math.min(stretch.result.rows.length, Math.abs(count), 4))
      expect([idsIn(stretch), stretch.result.more]).toEqual([ahead.slice(0, taken), ahead.length > taken])
      position = stretch.position
      index += Math.sign(count) * stretch.result.rows.length
    }
  }
})

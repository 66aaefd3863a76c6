// Random steps, inserts, reruns and restarts, by two processes, against a model that keeps what the writer gave.

import { setImmediate } from 'node:timers/promises'
import { expect, test } from 'vitest'
import type { Json, JsonObject } from '../../model/json.ts'
import { Dice } from '../../model/testing/dice.ts'
import type { Engine } from '../engine.ts'
import { alter, create, insert, recordsIn, TablesRig } from '../testing/rig.ts'
import type { Mapping, Step } from './step.ts'
import { fields, toFields, toJson, toTable } from './testing/rig.ts'

const FIELDS = fields({ a: 'integer', b: 'integer', doc: 'json' })
const TABLES = ['first', 'second', 'third']
const BLANK = { source_payload: null, a: null, b: null, doc: null }

interface Entry {
  given: JsonObject
  now: JsonObject
  /** By the step's place among those that insert. */
  readonly children: Map<number, Entry>
  readonly parent?: Entry
}

class Model {
  readonly steps: Step[][] = TABLES.map(() => [])
  readonly entries: Entry[][] = TABLES.map(() => [])

  insert(level: number, given: JsonObject, parent?: Entry): Entry {
    const entry = { given, now: {}, children: new Map(), ...(parent && { parent }) }
    this.entries[level]?.push(entry)
    this.run(level, entry)
    return entry
  }

  run(level: number, entry: Entry): void {
    const now: JsonObject = structuredClone({ ...BLANK, ...entry.given, error: false })
    let inserts = 0
    for (const step of this.steps[level] ?? []) {
      if (step.method === 'javascript') continue
      if (step.method === 'tableFieldsToJson') {
        for (const { field, path } of step.map)
          now.doc = { ...(now.doc as JsonObject), [path.slice('doc.'.length)]: now[field] as Json }
      } else if (step.method === 'jsonToTableFields') {
        for (const mapping of step.map) if (!copy(now, mapping, now)) now.error = true
      } else {
        const given = {}
        const isWhole = step.map.every((mapping) => copy(now, mapping, given))
        const child = entry.children.get(++inserts)
        if (!isWhole) now.error = true
        else if (child) this.run(level + 1, Object.assign(child, { given }))
        else entry.children.set(inserts, this.insert(level + 1, given, entry))
      }
    }
    entry.now = now
  }
}

/** False if the value is out of reach, or does not fit. */
function copy(from: JsonObject, { field, path }: Mapping, to: JsonObject): boolean {
  const [root, name] = path.split('.') as [string, string?]
  if (name && typeof from[root] === 'string') return false
  const value = name ? (from[root] as JsonObject | null)?.[name] : (from[root] ?? undefined)
  if (typeof value === 'string') return false
  if (value !== undefined) to[field] = value
  return true
}

function randomSteps(dice: Dice, level: number): Step[] {
  const path = () => dice.pick(['source_payload.x', 'source_payload.y', 'doc.x', 'doc.y', 'a', 'b'])
  const pairs = () => Object.fromEntries(dice.list(1, 2, () => [dice.pick(['a', 'b']), path()]))
  const next = TABLES[level + 1]
  return dice.list(0, 4, () =>
    dice.oneOf(
      () => toFields(pairs()),
      () => toJson({ [dice.pick(['a', 'b'])]: dice.pick(['doc.x', 'doc.y']) }),
      () => (next ? toTable(next, pairs()) : toFields(pairs())),
    ),
  )
}

function randomRecord(dice: Dice): JsonObject {
  const some = (names: string[], value: () => Json) =>
    Object.fromEntries(names.filter(() => dice.chance(60)).map((name) => [name, value()]))
  const document = () => some(['x', 'y'], () => dice.pick([dice.below(99), dice.below(99), null, 'word']))
  return {
    ...some(['a', 'b'], () => dice.below(99)),
    ...some(['doc'], document),
    ...some(['source_payload'], () => (dice.chance(85) ? document() : 'no JSON')),
  }
}

function compare(engine: Engine, model: Model): void {
  for (const [level, name] of TABLES.entries()) {
    const entries = model.entries[level] as Entry[]
    const found = recordsIn(engine, name).map(({ source_payload, a, b, doc, error, source_id }) => ({
      ...{ source_payload, a, b, doc, error },
      parent: source_id ?? 0,
    }))
    const idOf = (parent?: Entry): number =>
      parent ? (model.entries[level - 1] as Entry[]).indexOf(parent) + 1 : 0
    expect(found).toEqual(entries.map(({ now, parent }) => ({ ...now, parent: idOf(parent) })))
    const errors = entries.filter(({ now }) => now.error).length
    expect(engine.reader.tally(engine.catalog.get(name))).toMatchObject({ records: entries.length, errors })
  }
}

test.each([1, 2, 3, 4, 5, 6])('steps and reruns agree with the model, seed %i', async (seed) => {
  const dice = new Dice(seed)
  const rig = new TablesRig()
  const model = new Model()
  let [engine, other] = [await rig.open(), await rig.open()]
  await Promise.all(TABLES.map((name) => create(engine, name, { fields: FIELDS })))
  for (let turn = 0; turn < 14; turn++) {
    const level = dice.pick([0, 0, 1, 2])
    const name = TABLES[level] as string
    model.steps[level] = randomSteps(dice, level)
    await alter(engine, name, { steps: model.steps[level] })
    const records = dice.list(1, 4, () => randomRecord(dice))
    await insert(engine, 'first', ...records)
    for (const record of records) model.insert(0, record)
    const entries = [...(model.entries[level] as Entry[]).entries()]
    const chosen = dice.chance(40) ? entries.filter(() => dice.chance(50)) : []
    const onlyErrors = dice.chance(20)
    await engine.jobs.rerun(name, {
      ids: chosen.length > 0 ? chosen.map(([at]) => at + 1) : undefined,
      onlyErrors,
    })
    for (const [, entry] of chosen.length > 0 ? chosen : entries)
      if (!onlyErrors || entry.now.error) model.run(level, entry)
    if (dice.chance(20)) {
      await engine.jobs.step()
      await engine.close()
      engine = await rig.open()
    }
    await setImmediate()
    const ends = await Promise.all([engine.jobs.finish(name), other.jobs.finish(name)])
    if (!onlyErrors)
      expect(ends.map((end) => end.records)).toEqual(Array(2).fill(chosen.length || entries.length))
    compare(engine, model)
    ;[engine, other] = [other, engine]
  }
})

import { describe, expect, test } from 'vitest'
import type { JsonObject } from '../../model/json.ts'
import type { Engine } from '../engine.ts'
import { recordText } from '../records/reader.ts'
import type { Tables } from '../tables.ts'
import { alter, create, declared, insert, recordsIn, TablesRig } from '../testing/rig.ts'
import { Purger } from '../upkeep/purger.ts'
import { stepOperations } from './operations.ts'
import { fields, messagesOf, script, toFields, toJson, toTable } from './testing/rig.ts'

const RPM = toFields({ rpm: ['source_payload.rpm', 'integer'] })

function readings(count: number): JsonObject[] {
  return Array.from({ length: count }, (_, at) => ({ source_payload: { rpm: at === 1 ? 'off' : at } }))
}

async function filled(engine: Engine, count: number): Promise<Engine> {
  await create(engine, 't')
  await insert(engine, 't', ...readings(count))
  return engine
}

describe('a trial', () => {
  test('on some records shows before and after, and changes nothing', async () => {
    const engine = await filled(await new TablesRig().open(), 3)
    const steps = [RPM, toTable('other', { speed: ['rpm', 'double'] })]
    const { catalog } = engine
    const stored = recordsIn(engine, 't')
    const shown = async (which: 'first' | 'last' | number[]) => {
      const { table, records } = await engine.trials.run('t', which, steps)
      return records.map(({ before, after, offspring }) => [
        JSON.parse(recordText(table, before)).rpm,
        ...['id', 'rpm', 'error'].map((name) => JSON.parse(recordText(table, after))[name]),
        offspring[0]?.row.get('speed'),
      ])
    }
    expect(await shown('first')).toEqual([[null, 1, 0, false, 0]])
    expect(await shown('last')).toEqual([[null, 3, 2, false, 2]])
    expect(await shown([2])).toEqual([[null, 2, null, true, undefined]])
    await expect(shown([4])).rejects.toThrow('no record with the id 4')
    await expect(shown([])).rejects.toThrow('Give from 1 to 100 ids')
    await expect(engine.trials.run('t', 'last', [toFields({ a: 'metadata' })])).rejects.toThrow(
      'in step 1 of table "t"',
    )
    expect(engine.catalog).toBe(catalog)
    expect(recordsIn(engine, 't')).toEqual(stored)
  })

  test('on all records fills a copy, which the next replaces and a stop deletes', async () => {
    const engine = await filled(await new TablesRig().open(), 20)
    const { jobs } = engine
    const stored = recordsIn(engine, 't')
    const steps = [RPM, toTable('other', { speed: ['rpm', 'double'] })]
    expect(await jobs.tryAll('t', { steps })).toMatchObject({ state: 'running', percent: 0, copy: 't_test' })
    await expect(jobs.rerun('t')).rejects.toThrow('a trial on all records is already running')
    await insert(engine, 't', {})
    await jobs.step()
    expect(jobs.progress(engine.catalog.get('t'))).toMatchObject({
      percent: 40,
      records: 8,
      recordsTotal: 20,
    })
    expect(await jobs.finish('t')).toMatchObject({ state: 'done', percent: 100, records: 20, errors: 1 })
    const copied = recordsIn(engine, 't_test')
    expect(copied.filter(({ error }) => !error)).toEqual(
      stored.map((record, at) => ({ ...record, rpm: at })).filter(({ id }: JsonObject) => id !== 2),
    )
    expect(engine.reader.tally(engine.catalog.get('t_test'))).toEqual({ lastId: 20, records: 20, errors: 1 })
    expect(recordsIn(engine, 't').slice(0, 20)).toEqual(stored)
    await jobs.tryAll('t')
    expect(recordsIn(engine, 't_test')).toEqual([])
    await expect(jobs.stop('t', 'rerun')).rejects.toThrow('no rerun is running')
    const [, stopped] = await Promise.all([jobs.step(), jobs.stop('t')])
    expect([stopped.state, await jobs.step()]).toEqual(['stopped', false])
    expect(engine.catalog.tables.map(({ name }) => name)).toEqual(['t'])
  })

  test("never deletes a user's table, and fails if its copy is taken away", async () => {
    const engine = await filled(await new TablesRig().open(), 20)
    await create(engine, 't_test')
    await expect(engine.jobs.tryAll('t')).rejects.toThrow('there is already a table "t_test"')
    await engine.jobs.tryAll('t', { copy: 'copy' })
    await insert(engine, 'copy', {})
    expect((await engine.jobs.finish('t')).reason).toContain('something else has inserted into "copy"')
    await alter(engine, 'copy', { name: 'kept' })
    await engine.jobs.tryAll('t', { copy: 'copy' })
    await engine.file.write(() => engine.editor.remove(engine.catalog.get('copy')))
    expect(await engine.jobs.finish('t')).toMatchObject({ state: 'failed', records: 0 })
    expect(recordsIn(engine, 'kept')).toHaveLength(1)
  })
})

describe('a rerun', () => {
  test('starts from what the writer gave, and is refused if a script cannot run', async () => {
    const engine = await new TablesRig().open()
    const step = await script(
      engine,
      'p',
      'record.n *= 2; record.debug.push("ran"); record.metadata.runs = 1; record.m = 1',
    )
    await create(engine, 't', { fields: fields({ n: 'integer', m: 'integer' }), steps: [step] })
    await insert(engine, 't', { n: 1, metadata: { own: true } }, { n: 2 })
    await engine.packages.replace({ name: 'p', code: 'record.n *= 10; record.debug.push("again")' })
    expect(await engine.jobs.rerun('t', { ids: [1, 1] })).toMatchObject({ state: 'done', records: 1 })
    const brief = () => recordsIn(engine, 't').map(({ n, m, debug, metadata }) => [n, m, debug, metadata])
    expect(brief()).toEqual([
      [10, null, ['again'], { own: true }],
      [4, 1, ['ran'], { runs: 1 }],
    ])
    await expect(engine.jobs.rerun('t', { ids: [1, 3] })).rejects.toThrow('no record with the id 3')
    await engine.packages.replace({ name: 'p', code: '', isActive: false })
    await expect(engine.jobs.rerun('t')).rejects.toThrow('is not active')
    expect(() => engine.file.database.exec('UPDATE t SET n = 0')).toThrow('insert-only')
  })

  test("keeps a fault in the topic and a step's payload, and looks at required fields anew", async () => {
    const own = [
      { name: 'line', type: 'integer', owner: 'user' },
      { name: 'n', type: 'integer', nullable: false, owner: 'user' },
    ] as const
    const engine = await new TablesRig().open({
      declarations: [declared('t', { fields: own, topics: ['a/{line}'] })],
    })
    const build = toJson({ line: 'source_payload.line' })
    await alter(engine, 't', { steps: [build] })
    await engine.intake.insert('t', [[]], 'a/x')
    await engine.intake.insert('t', [[]], 'a/7')
    for (const steps of [[], [build, toFields({ n: 'source_payload.line' })]]) {
      await alter(engine, 't', { steps })
      await engine.jobs.rerun('t', { ids: [1, 2], onlyErrors: true })
    }
    const [bad, good] = recordsIn(engine, 't')
    expect(messagesOf(bad)).toEqual([
      expect.stringContaining('in the topic'),
      expect.stringContaining('not nullable'),
    ])
    expect(good).toMatchObject({ source_payload: { line: 7 }, n: 7, error: false, log: null })
  })

  test('does not bring back offspring that retention has removed, and traces go with their records', async () => {
    const rig = new TablesRig()
    const engine = await rig.open()
    await create(engine, 't', { steps: [toTable('other', { metadata: 'source_payload' })] })
    await insert(engine, 't', ...readings(3))
    const purge = async (name: string): Promise<void> => {
      const table = await alter(engine, name, { retention: { period: 1, unit: 'second' } })
      await new Purger(engine, async () => Number.POSITIVE_INFINITY).purge(table)
    }
    await rig.clock.advance(5000)
    await purge('other')
    await engine.jobs.rerun('t', { ids: [1, 2, 3] })
    expect(recordsIn(engine, 'other')).toEqual([])
    await purge('t')
    expect(engine.file.database.value('SELECT count(*) FROM _traces')).toBe(0)
  })

  test('of a target does not undo that of its source', async () => {
    const engine = await new TablesRig().open()
    await create(engine, 't', { steps: [toTable('other', { n: ['source_payload.a', 'integer'] })] })
    await insert(engine, 't', { source_payload: { a: 1, b: 2 } })
    await alter(engine, 't', { steps: [toTable('other', { n: 'source_payload.b' })] })
    await Promise.all([engine.jobs.rerun('t'), engine.jobs.rerun('other')])
    // Both read before either commits, and the source commits first.
    const source = engine.jobs.finish('t')
    for (let turn = 0; turn < 100; turn++) await undefined
    await Promise.all([source, engine.jobs.finish('other')])
    expect(recordsIn(engine, 'other')).toMatchObject([{ n: 2 }])
  })

  test('that is closed in the middle of a script stores no fault, and goes on later', async () => {
    const rig = new TablesRig()
    const first = await filled(await rig.open(), 30)
    await alter(first, 't', {
      fields: fields({ n: 'integer' }),
      steps: [await script(first, 'p', 'record.n = 1')],
    })
    await first.jobs.rerun('t')
    await first.jobs.step()
    const cut = first.jobs.step()
    await Promise.resolve()
    await Promise.all([cut, first.close()])
    const second = await rig.open()
    expect(second.jobs.progress(second.catalog.get('t'))).toMatchObject({ state: 'running', records: 8 })
    while (await second.jobs.step());
    expect(recordsIn(second, 't').map(({ n, error }) => [n, error])).toEqual(Array(30).fill([1, false]))
  })
})

test('the commands say what they found', async () => {
  const engine = await filled(await new TablesRig().open(), 3)
  await alter(engine, 't', { steps: [RPM, toTable('other', { speed: ['rpm', 'double'] })] })
  const context = { tables: { engine: async () => engine } as Tables }
  const call = { catchesUp: false, warn() {} }
  const { trySteps, rerunSteps, stopSteps } = stepOperations
  const tried = async (input: object) =>
    trySteps.print(await trySteps.run(context, { table: 't', ...input }, call))
  const reran = async (input: object) =>
    rerunSteps.print(await rerunSteps.run(context, { table: 't', ...input }, call))
  expect(await tried({})).toEqual(['Record 3:', '  rpm: null → 2', '  inserts into other: {"speed":2}'])
  expect((await tried({ ids: ['2'] }))[2]).toContain(
    '  step1 fails: the integer field "rpm" cannot hold "off"',
  )
  expect(await tried({ all: true })).toEqual([
    'Tried 3 records of t, into t_test. 1 has an error: see the field "log".',
  ])
  await expect(tried({ all: true, first: true })).rejects.toThrow('several ways')
  await expect(reran({ ids: ['one'] })).rejects.toThrow('"one" is not the id of a record')
  expect(await reran({ failed: true })).toEqual(['Reran 0 records of t. None has an error.'])
  expect(await reran({ background: true })).toEqual([
    'The rerun of t is at 0%, and goes on while `millrace run` runs.',
  ])
  expect(stopSteps.print(await stopSteps.run(context, { table: 't' }, call))).toEqual([
    'Stopped the rerun of t after 0 records.',
  ])
  expect(await reran({})).toEqual(['Reran 3 records of t. 1 has an error: see the field "log".'])
})

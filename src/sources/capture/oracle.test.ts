import { setImmediate } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { groupBy } from '../../model/group-by.ts'
import { limitsSettings } from '../../model/limits.ts'
import { silentLogger } from '../../model/logger.ts'
import { MillraceError } from '../../model/problem.ts'
import { capturedStream } from '../../model/stream.ts'
import { Dice } from '../../model/testing/dice.ts'
import { Effects } from '../../runtime/stage.ts'
import { openSqliteStorage } from '../../storage/sqlite/sqlite-storage.ts'
import { newSite } from '../../storage/testing/site.ts'
import { Requests } from '../requests.ts'
import { Rules } from './rules.ts'
import { databaseSources } from './settings.ts'
import { ModelDatabase } from './testing/model-database.ts'
import { CaptureWorker } from './worker.ts'

const SEEDS = Number(process.env.SEEDS ?? 15)
const TABLES = ['a', 'b']

/** Steps a worker as the runtime does, and loses it, with or without its last effects, when told to. */
async function newBench(database, chunkSize) {
  const site = newSite(openSqliteStorage)
  const { clock } = site
  const storage = await site.open()
  const settings = databaseSources[0].parse({ type: 'postgres', connection: 'db', chunkSize })
  const givens = { stream: capturedStream, writerOf: () => 'shop', limits: limitsSettings.parse({}) }
  const capture = {
    name: 'shop',
    settings,
    rules: new Rules(settings),
    givens,
    open: async () => database.connect(),
  }
  const surroundings = {
    store: storage.store,
    clock,
    logger: silentLogger,
    stopping: new AbortController().signal,
    secure: async (writes = []) => storage.commit({ writes, messages: [] }),
    prepare: async () => {},
    wake: () => {},
  }
  const messages = []
  let worker = new CaptureWorker(capture, surroundings)
  const ask = async (tables) =>
    surroundings.secure([(await Requests.open(storage.store, 'shop')).add(tables)])
  const crash = async () => {
    await worker.close()
    worker = new CaptureWorker(capture, surroundings)
  }
  async function step(isLost = false) {
    const effects = new Effects()
    clock.advance(300)
    try {
      await worker.step(effects)
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error
      bench.stops++
      await ask([])
      return crash()
    }
    if (isLost) return crash()
    if (effects.writes.length > 0) await storage.commit({ writes: effects.writes, messages: [] })
    messages.push(...effects.messages.map((message) => ({ ...message, ...JSON.parse(message.payload) })))
    await setImmediate()
  }
  const bench = { messages, stops: 0, step, ask, crash, isBusy: () => worker.isBusy() }
  return bench
}

test.each(Array.from({ length: SEEDS }, (_, index) => index + 1))(
  'the streams end as the tables do, and no key goes back in time or hears of a change twice: seed %i',
  async (seed) => {
    const dice = new Dice(seed)
    const database = new ModelDatabase(dice, TABLES)
    const bench = await newBench(database, 1 + dice.below(6))
    const anyId = () => 1 + dice.below(14)
    const anyNote = () => `${dice.below(1e6)} `.repeat(dice.chance(60) ? 1000 : 1)
    const write = (table) =>
      dice.oneOf(
        () => database.put(table, anyId(), anyNote()),
        () => database.put(table, anyId(), anyNote()),
        () => database.put(table, anyId()),
        () => database.put(table, anyId(), undefined, anyId()),
        () => database.delete(table, anyId()),
      )
    const writeSome = (count, table) => dice.list(1, count, () => write(table ?? dice.pick(TABLES)))
    writeSome(60)
    database.commit()
    let purges = 0
    for (let left = 250; left > 0; left--) {
      const [roll, table] = [dice.below(400), dice.pick(TABLES)]
      if (roll < 100) writeSome(4)
      else if (roll < 102) writeSome(600)
      else if (roll < 106)
        [() => writeSome(2), () => database.truncate(table), () => writeSome(9)].map((act) => act())
      else if (roll < 110) database.unseen(table, () => writeSome(5, table), roll < 108)
      else if (roll === 110 && ++purges) database.purge()
      if (roll < 110) database.commit()
      if (roll === 108 || roll === 109 || roll === 111) await bench.ask([table])
      if (dice.chance(70)) database.answer()
      if (dice.chance(2)) await bench.crash()
      if (dice.chance(75)) await bench.step(dice.chance(2))
    }
    await bench.crash()
    do {
      database.answer()
      await bench.step()
    } while (bench.isBusy())

    for (const [name, rows] of database.tables) {
      const histories = [
        ...groupBy(
          bench.messages.filter(({ stream }) => stream === name),
          ({ key }) => key,
        ).values(),
      ]
      const newest = histories.flatMap((history) => history.at(-1).after ?? [])
      expect(new Map(newest.map((row) => [row.id, row]))).toEqual(rows)
      for (const history of histories) {
        const puts = history.filter(({ after }) => after)
        const wrong = puts.filter(
          ({ op, after }, at) => after.version - puts[at - 1]?.after.version < (op === 'r' ? 0 : 1),
        )
        expect(wrong).toEqual([])
        expect(puts.filter(({ after }) => after.note === null)).toEqual([])
      }
    }
    const changes = bench.messages.filter(({ headers }) => headers.transaction)
    for (const parts of groupBy(changes, ({ stream, headers }) => stream + headers.transaction).values())
      expect(parts.map(({ headers }) => headers.transactionEnd)).toEqual([...Array(parts.length - 1), 'true'])
    // The model also loses the position of a worker that has confirmed more than it committed.
    expect(bench.stops).toBeLessThanOrEqual(purges)
  },
)

import { expect, test } from 'vitest'
import { groupBy } from '../../model/group-by.ts'
import { Dice } from '../../model/testing/dice.ts'
import { Harness } from './testing/harness.ts'
import { ModelDatabase } from './testing/model-database.ts'

const FIRST_SEED = Number(process.env.CAPTURE_SEED ?? 1)
const SEEDS = Array.from({ length: Number(process.env.CAPTURE_TRIALS ?? 15) }, (_, at) => FIRST_SEED + at)
const TABLES = ['a', 'b']

test.each(SEEDS)(
  'the streams end as the tables do, and no key goes back in time or hears of a change twice: seed %i',
  async (seed) => {
    const dice = new Dice(seed)
    const database = new ModelDatabase(dice, TABLES)
    const harness = await Harness.open(database, { chunkSize: 1 + dice.below(6) })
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
      if (roll === 108 || roll === 109 || roll === 111) await harness.ask([table])
      if (dice.chance(70)) database.answer()
      if (dice.chance(2)) await harness.crash()
      if (dice.chance(75)) await harness.step(dice.chance(2))
    }
    await harness.catchUp()

    for (const [name, rows] of database.tables) {
      expect(harness.rows(name)).toEqual(rows)
      const messages = harness.messages.filter(({ stream }) => stream === name)
      for (const history of groupBy(messages, ({ key }) => key).values()) {
        const puts = history.filter(({ after }) => after)
        const wrong = puts.filter(
          ({ op, after }, at) => after.version - puts[at - 1]?.after.version < (op === 'r' ? 0 : 1),
        )
        expect(wrong).toEqual([])
        expect(puts.filter(({ after }) => after.note === null)).toEqual([])
      }
    }
    const changes = harness.messages.filter(({ headers }) => headers.transaction)
    for (const parts of groupBy(changes, ({ stream, headers }) => stream + headers.transaction).values())
      expect(parts.map(({ headers }) => headers.transactionEnd)).toEqual([...Array(parts.length - 1), 'true'])
    // The model also loses the position of a worker that has confirmed more than it committed.
    expect(harness.stops).toBeLessThanOrEqual(purges)
  },
)

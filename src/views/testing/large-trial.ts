import type { Message } from '../../model/message.ts'
import { Dice } from '../../model/testing/dice.ts'
import type { ViewSettings } from '../definition/settings.ts'
import { History } from './random-history.ts'
import { randomDefinition } from './random-views.ts'
import { Trial, type Tuning } from './trial.ts'

/** Above the engine's 4,096 rows a slice, look-up and trail, even after deleted and late records. */
const MANY = 6000
const FEW = 3

/** `b` has many records, and the other streams few. */
export const LARGE_VIEWS: Record<string, Pick<ViewSettings, 'from' | 'join'>> = {
  'many HEAD records': {
    from: 'b',
    join: { c: { on: { id: 'x' }, one: true, join: { d: { on: { id: 'id' } } } } },
  },
  'many middle records': {
    from: 'c',
    join: { b: { on: { x: 'id' }, join: { d: { on: { id: 'x' }, one: true } } } },
  },
  'many walks, over a range': {
    from: 'c',
    join: { b: { filter: { $lt: [{ local: ['id'] }, { foreign: ['rank'] }] } } },
  },
}

/** A history large enough that every kind of work takes several slices, with restarts between them. */
export async function largeTrial(joins: Pick<ViewSettings, 'from' | 'join'>, seed: number): Promise<void> {
  const dice = new Dice(seed)
  const history = new History(dice)
  const tuning = (): Tuning => ({
    messagesMax: dice.pick([1500, 8192]),
    cacheBytesMax: dice.pick([0, 2 ** 18, 2 ** 26]),
  })
  const many = (backfill: boolean): Message[] =>
    Array.from({ length: MANY }, (_, number) =>
      history.put('b', number, backfill, { x: dice.chance(90) ? 1 : 2, rank: dice.below(10 ** 6) }),
    )
  const few = (): Message[] =>
    ['c', 'd'].flatMap((stream) =>
      Array.from({ length: FEW }, (_, number) => history.put(stream, number, false, { gone: false })),
    )
  await Trial.run(randomDefinition(dice, joins), async (trial) => {
    async function stumble(): Promise<void> {
      for (let stumbles = 0; stumbles < 4 && !(await trial.rig.work(1 + dice.below(6))); stumbles++) {
        await trial.send([history.anyChange('b', MANY, false)])
        if (dice.chance(30)) await trial.restart(tuning())
        if (dice.chance(20)) trial.rig.failCommit('refused')
      }
      await trial.check()
    }
    await trial.restart(tuning())
    for (const changes of [() => [...few(), ...many(dice.chance(50))], few, () => many(false)]) {
      await trial.send(changes())
      await stumble()
    }
    const streams = trial.definition.streams.map((stream) => ({ ...stream, key: stream.key.toReversed() }))
    const view = { ...trial.definition.view, where: { y: { $ne: 1 } } }
    await trial.redefine({ ...trial.definition, streams, view }, tuning())
    await stumble()
  })
}

import { groupBy } from '../../src/model/group-by.ts'
import type { Dice } from '../../src/model/testing/dice.ts'
import type { Fault } from './faults.ts'
import { PATIENCE_MS } from './rig/until.ts'

/** Percent. The kinds that act on one connection are the most, and would crowd these out. */
const WORKER_FAULTS = 50
/** Longer than a worker's session, a lease and a delivery's `timeout`. */
const LONG_MS = 12_000
/** Beside another fault, one may find nothing to act on. */
const PAIRED_PATIENCE_MS = 10_000

export interface Round {
  /** They strike together, and each has a target of its own. */
  readonly faults: readonly Fault[]
  /** Each strikes at some moment within this time. */
  readonly spreadMs: number
  /** How long each waits to be felt. */
  readonly patienceMs: number
  /** Once felt, each lasts for one of these. */
  readonly lastsMs: readonly number[]
  /** Whether a new mail must arrive before the next round. The end of the run waits for all of them anyway. */
  readonly awaitsMail: boolean
}

/** Each quick kind once. To save time, all restarts strike together, and so do all cuts and all stalls. */
export function shortRounds(faults: readonly Fault[], dice: Dice): Round[] {
  const quick = faults.filter(({ isSlow }) => !isSlow)
  const groups = groupBy(quick, ({ kind }) => /^(restart|cut|stall) /.exec(kind)?.[1] ?? kind)
  const terms = { spreadMs: 300, patienceMs: PATIENCE_MS, lastsMs: [200], awaitsMail: false }
  return dice.shuffled([...groups.values()]).map((group) => ({ faults: group, ...terms }))
}

/** Every kind once, a start during each outage, and then pairs until the time is up. */
export function* longRounds(faults: readonly Fault[], dice: Dice, minutes: number): Iterable<Round> {
  const endMs = performance.now() + minutes * 60_000
  yield* shortRounds(faults, dice)
  for (const fault of dice.shuffled(faults.filter(({ isSlow }) => isSlow)))
    yield { faults: [fault], spreadMs: 300, patienceMs: PATIENCE_MS, lastsMs: [0], awaitsMail: true }
  yield* startsInOutages(faults)
  while (performance.now() < endMs) yield pairOf(faults, dice)
}

function startsInOutages(faults: readonly Fault[]): Round[] {
  const kills = faults.filter(({ target }) => target === 'worker')
  const terms = { spreadMs: 300, patienceMs: PAIRED_PATIENCE_MS, lastsMs: [LONG_MS], awaitsMail: false }
  return faults
    .filter(({ target }) => /^(disk|server)/.test(target))
    .map((outage) => ({ faults: [outage, ...kills], ...terms }))
}

function pairOf(faults: readonly Fault[], dice: Dice): Round {
  const quick = faults.filter(({ isSlow }) => !isSlow)
  const ofWorker = quick.filter(({ target }) => ['worker', 'disk', 'clock'].includes(target))
  const first = dice.pick(dice.chance(WORKER_FAULTS) ? ofWorker : quick)
  const pair = [first, dice.pick(quick.filter(({ target }) => target !== first.target))]
  return {
    faults: pair,
    spreadMs: 2000,
    patienceMs: PAIRED_PATIENCE_MS,
    lastsMs: [0, 200, 1000, 4000, LONG_MS],
    awaitsMail: pair.some(({ target }) => target.includes('mail')),
  }
}

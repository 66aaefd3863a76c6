import { setTimeout as sleep } from 'node:timers/promises'
import { Admin, ConfigResourceTypes, IncrementalAlterConfigOperationTypes } from '@platformatic/kafka'
import { expect, onTestFailed } from 'vitest'
import { Dice } from '../../src/model/testing/dice.ts'
import { type Fault, faultsOf } from './faults.ts'
import { expectFlowing, expectStarted } from './flow.ts'
import { type Counts, expectIntact } from './oracle.ts'
import { keepInLog } from './rig/log.ts'
import { openRig, type Rig, type RigOptions } from './rig/rig.ts'
import { Traffic } from './rig/traffic.ts'
import type { Round } from './rounds.ts'

export interface Plan extends RigOptions {
  readonly beatMs: number
  /** The next round is asked for once all has recovered. */
  rounds(faults: readonly Fault[], dice: Dice): Iterable<Round>
  /** Is told of each round as it ends. */
  readonly tell?: (line: string) => void
}

/** Runs the project through the plan's faults, checks that nothing is lost, and gives the counts. */
export async function runThroughFaults(plan: Plan): Promise<Counts> {
  const { seed, beatMs, rounds, tell } = plan
  const history: string[] = []
  onTestFailed(() => console.error(`With seed ${seed}, the faults so far: ${history.join(', ')}`))
  const rig = await openRig(plan)
  await expectStarted(rig)
  const traffic = new Traffic(rig, beatMs)
  await expectFlowing(rig, { withMails: false })

  const fate = new Dice(~seed)
  const felt: Counts = {}
  const strike = async (fault: Fault, { spreadMs, patienceMs, lastsMs }: Round): Promise<void> => {
    // Dice of its own, so that the scheduler has no say in what the next fault draws.
    const dice = new Dice(fate.below(2 ** 31))
    await sleep(dice.below(spreadMs))
    const wasFelt = await fault.strike({ dice, patienceMs, lastsMs: dice.pick(lastsMs) })
    felt[fault.kind] = (felt[fault.kind] ?? 0) + Number(wasFelt)
  }
  for (const round of rounds(faultsOf(rig), fate)) {
    history.push(round.faults.map(({ kind }) => kind).join(' + '))
    keepInLog(`== ${history.at(-1)}\n`)
    const beganMs = performance.now()
    await Promise.all(round.faults.map((fault) => strike(fault, round)))
    const endedMs = performance.now()
    await expectFlowing(rig, { withMails: round.awaitsMail })
    tell?.(
      `${history.at(-1)}: ${seconds(endedMs - beganMs)}, recovered in ${seconds(performance.now() - endedMs)}`,
    )
  }
  expect(
    Object.keys(felt).filter((kind) => felt[kind] === 0),
    'faults that never took effect',
  ).toEqual([])

  await releaseTimers(rig)
  // Without traffic to wake it, a journey looks at the clock only once a minute.
  await expectFlowing(rig, { withMails: false })
  await traffic.stop()
  const refusedStarts = rig.workers.reduce((sum, worker) => sum + worker.refusedStarts, 0)
  return { ...felt, 'refused starts': refusedStarts, ...(await expectIntact(rig)) }
}

/** Timers keep their dates, so those that were set while the clock was ahead wait until it is there again. */
async function releaseTimers({ setUp, servers, clock }: Rig): Promise<void> {
  if (setUp === 'kafka') {
    // The broker's clock stays behind, and by default it takes no message that is dated over an hour ahead.
    const name = 'log.message.timestamp.after.max.ms'
    const configs = [
      { name, value: String(2 ** 40), configOperation: IncrementalAlterConfigOperationTypes.SET },
    ]
    const admin = new Admin({ clientId: 'test', bootstrapBrokers: [servers.env.KAFKA_BROKERS] })
    await admin
      .incrementalAlterConfigs({
        resources: [{ resourceType: ConfigResourceTypes.BROKER, resourceName: '1', configs }],
      })
      .finally(() => admin.close())
  }
  clock.shift(clock.furthestMs)
}

function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`
}

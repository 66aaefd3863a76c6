// The kinds of fault. Each is undone before it returns, and says whether Millrace is known to have felt it.

import { setTimeout as sleep } from 'node:timers/promises'
import type { Dice } from '../../src/model/testing/dice.ts'
import type { Link } from './rig/link.ts'
import type { Rig } from './rig/rig.ts'
import { until } from './rig/until.ts'

const MINUTE_MS = 60_000
const SHIFTS_MS = [2, 50, 180, 26 * 60].map((minutes) => minutes * MINUTE_MS)

export interface Strike {
  readonly dice: Dice
  /** How long to wait for the fault to be felt. */
  readonly patienceMs: number
  /** How long it lasts after that, if it is one that lasts. */
  readonly lastsMs: number
}

export interface Fault {
  readonly kind: string
  /** Two faults of one target cannot be under way at once. */
  readonly target: string
  /** Only time limits of up to a minute end it. */
  readonly isSlow?: true
  strike(strike: Strike): Promise<boolean>
}

export function faultsOf(rig: Rig): Fault[] {
  const { servers, links, postOffice } = rig
  const serverLinks = { postgres: links.source, kafka: links.kafka, mongodb: links.mongodb }
  const restartServer = (name: string, link: Link): Fault =>
    restart(name, link, {
      down: (dice) => servers.down(name, { kill: dice.chance(50) }),
      up: () => servers.up(name),
    })
  return [
    kill(rig),
    fullDisk(rig),
    clockJump(rig, 'clock ahead', 1),
    clockJump(rig, 'clock behind', -1),
    ...Object.entries(serverLinks).flatMap(([name, link]) => (link ? restartServer(name, link) : [])),
    restart('mail server', links.mail, postOffice),
    ...Object.entries(links).flatMap(([name, link]) => [
      cut(name, link),
      stall(name, link),
      lose(name, link),
    ]),
  ]
}

/** The supervisor starts it again. */
function kill({ workers }: Rig): Fault {
  return { kind: 'kill -9', target: 'worker', strike: ({ dice }) => dice.pick(workers).kill() }
}

/** Felt once the logs tell of it for each file: the broker's, and on the embedded log that of the stages. */
function fullDisk({ setUp, disk, workers }: Rig): Fault {
  const complaints = [/disk is full.*the MQTT broker cannot store/g]
  if (setUp === 'embedded') complaints.push(/will be retried: .*disk is full/g)
  const countOf = (complaint: RegExp): number =>
    workers.flatMap(({ log }) => log.match(complaint) ?? []).length
  return {
    kind: 'full disk',
    target: 'disk',
    async strike(strike) {
      const signs = complaints.map((complaint) => rises(() => countOf(complaint)))
      await disk.fill()
      return endure(() => signs.every((hasRisen) => hasRisen()), strike).finally(() => disk.free())
    },
  }
}

/** Felt once a record bears the wrong time. Putting the clock right is a jump the other way. */
function clockJump({ clock, workers }: Rig, kind: string, sign: number): Fault {
  const newestMs = async (): Promise<number> => {
    const response = await fetch(`${workers[0].url}/v1/tables/sensors/records?newest=true&limit=1`)
    return Date.parse((await response.json()).records[0].create_ts)
  }
  return {
    kind,
    target: 'clock',
    strike(strike) {
      const shiftMs = sign * strike.dice.pick(SHIFTS_MS)
      const isFelt = async (): Promise<boolean> =>
        Math.abs((await newestMs().catch(() => 0)) - shiftMs - Date.now()) < MINUTE_MS / 2
      clock.shift(shiftMs)
      return endure(isFelt, strike).finally(() => clock.shift(0))
    },
  }
}

/** Felt once a connection to it has been refused. */
function restart(
  name: string,
  link: Link,
  server: { down(dice: Dice): Promise<void>; up(): Promise<void> },
): Fault {
  return {
    kind: `restart ${name}`,
    target: `server ${name}`,
    async strike(strike) {
      const isFelt = rises(() => link.counts.refused)
      await server.down(strike.dice)
      return endure(isFelt, strike).finally(() => server.up())
    },
  }
}

/** Felt once it has met bytes on their way. */
function cut(name: string, link: Link): Fault {
  return {
    kind: `cut ${name}`,
    target: name,
    strike({ dice, patienceMs }) {
      const isFelt = rises(() => link.counts.cut)
      // A source says little but for its answers.
      const during = name === 'source' ? 'answer' : dice.pick(['request', 'answer'] as const)
      link.cutNext({ during, share: dice.pick([0, 0.5, 1]) })
      return until(isFelt, patienceMs).finally(() => link.cutNext(undefined))
    },
  }
}

function stall(name: string, link: Link): Fault {
  return {
    kind: `stall ${name}`,
    target: name,
    strike(strike) {
      const isFelt = rises(() => link.counts.held)
      return endure(isFelt, strike).finally(link.stall())
    },
  }
}

function lose(name: string, link: Link): Fault {
  return {
    kind: `lose ${name}`,
    target: name,
    isSlow: true,
    strike({ patienceMs }) {
      const isFelt = rises(() => link.counts.swallowed)
      link.lose()
      return until(isFelt, patienceMs)
    },
  }
}

function rises(count: () => number): () => boolean {
  const before = count()
  return () => count() > before
}

async function endure(isFelt: () => unknown, { patienceMs, lastsMs }: Strike): Promise<boolean> {
  const wasFelt = await until(isFelt, patienceMs)
  await sleep(lastsMs)
  return wasFelt
}

// Everybody who is in a journey stands in one lane, and within it in the order of their stamps. A stamp is when
// they are due, and then a ticket that keeps first come first served. Lane and stamp are a term of the people's index.

import type { Row, Table } from '../../storage/store.ts'

const BY_LANE = 0

export const TIMERS = 'timers'
/** No time brings these on. */
export const IDLE = 'idle'
export const SENDING = 'sending'
const QUEUE = 'queue:'

/** Nothing is due later: the last moment that a date can name. */
export const DUE_MS_MAX = 8.64e15
/** Sorts after every stamp. */
export const LAST_STAMP = '~'

export interface Lane {
  readonly prefix: string
  readonly shard: number
  readonly journey: string
  readonly era: number
  readonly name: string
  /** No stamp in it is lower. */
  head: string
}

export function queueFor(connection: string): string {
  return QUEUE + encodeURIComponent(connection)
}

/** Undefined if the lane is no connection's queue. */
export function connectionOf(lane: string): string | undefined {
  return lane.startsWith(QUEUE) ? decodeURIComponent(lane.slice(QUEUE.length)) : undefined
}

/** In two halves, as V8 takes ten times as long over a number beyond 31 bits. */
export function base36(whole: number): string {
  const [high, low] = [Math.floor(whole / 36 ** 5), (whole % 36 ** 5) | 0]
  return high.toString(36) + low.toString(36).padStart(5, '0')
}

export function stampOf(dueMs: number, ticket: number): string {
  return `${base36(Math.min(Math.ceil(dueMs), DUE_MS_MAX)).padStart(11, '0')}${ticket.toString(36).padStart(8, '0')}`
}

export function dueOf(stamp: string): number {
  return Number.parseInt(stamp.slice(0, 11), 36)
}

function lanePrefix(shard: number, journey: string, era: number, lane: string): string {
  return `${shard}/${journey}/${era}/${lane}/`
}

function stampIn({ terms }: Row): string {
  const term = terms[BY_LANE] as string
  return term.slice(term.lastIndexOf('/') + 1)
}

/** The lanes that have somebody in them, at one look-up each however many people they hold. */
export async function findLanes(people: Table, shard?: number): Promise<Lane[]> {
  const lanes: Lane[] = []
  const [start, to] = shard === undefined ? ['0', LAST_STAMP] : [`${shard}/`, `${shard}/${LAST_STAMP}`]
  for (let from = start; ; ) {
    const [found] = await people.find(BY_LANE, [{ from, to }], 1)
    const term = found?.rows[0]?.terms[BY_LANE] as string | undefined
    if (term === undefined) return lanes
    const [index, journey, era, name, head] = term.split('/') as [string, string, string, string, string]
    const prefix = term.slice(0, -head.length)
    lanes.push({ prefix, shard: Number(index), journey, era: Number(era), name, head })
    from = prefix + LAST_STAMP
  }
}

/** One shard's lanes, so that waiting people cost no look-up. */
export class Lanes {
  readonly #people: Table
  readonly #shard: number
  readonly #lanes: Map<string, Lane>

  private constructor(people: Table, shard: number, lanes: readonly Lane[]) {
    this.#people = people
    this.#shard = shard
    this.#lanes = new Map(lanes.map((lane) => [lane.prefix, lane]))
  }

  static async open(people: Table, shard: number): Promise<Lanes> {
    return new Lanes(people, shard, await findLanes(people, shard))
  }

  get all(): Lane[] {
    return [...this.#lanes.values()]
  }

  /** Notes that somebody stands here, and gives their term. */
  place(journey: string, era: number, name: string, stamp: string): string {
    const prefix = lanePrefix(this.#shard, journey, era, name)
    const lane = this.#lanes.get(prefix)
    if (!lane) this.#lanes.set(prefix, { prefix, shard: this.#shard, journey, era, name, head: stamp })
    else if (stamp < lane.head) lane.head = stamp
    return prefix + stamp
  }

  /** The first rows before a stamp. The lane then goes on behind them, so whoever stays must be placed again. */
  async take(lane: Lane, before: string, rowsMax: number): Promise<readonly Row[]> {
    const { prefix } = lane
    const [due] = await this.#people.find(
      BY_LANE,
      [{ from: prefix + lane.head, to: prefix + before }],
      rowsMax,
    )
    const rows = due?.rows ?? []
    const [later] = due?.next
      ? []
      : await this.#people.find(BY_LANE, [{ from: prefix + before, to: prefix + LAST_STAMP }], 1)
    const first = due?.next ? rows.at(-1) : later?.rows[0]
    if (first) lane.head = stampIn(first)
    else this.#lanes.delete(prefix)
    return rows
  }
}

import type { Connection } from '../../connections/settings.ts'
import type { Problem } from '../../model/problem.ts'
import type { Channel, Letter, Outcome } from '../channels/channel.ts'
import { openChannel } from '../channels/open.ts'
import { outsideOf } from '../channels/outside.ts'
import { concealMessageSecrets } from '../definition/variables.ts'
import type { Wanted } from '../people/people.ts'
import type { Workshop } from './workshop.ts'

const OUTAGE_MS_MIN = 500
const OUTAGE_MS_MAX = 30_000
/** How long a stop waits for a server that has yet to be handed its message. */
const GRACE_MS = 3000

export interface Flight extends Wanted {
  readonly run: number
  readonly connection: string
  readonly letter: Letter
}

export interface Landing extends Flight {
  readonly outcome: Outcome
}

/** By send id: the outcomes that have yet to be committed. They outlast a worker whose commit fails. */
export type Outcomes = Map<string, Outcome>

interface Line {
  readonly channel: Channel
  /** Booked, under way, or landed and not yet collected. */
  busy: number
  /** `untilMs` is monotonic, so that setting the clock back holds up no message. */
  outage?: { readonly reason: string; readonly count: number; readonly untilMs: number } | undefined
}

/** Sends a shard's messages in the background, so that a slow server holds up nobody else. */
export class Courier {
  readonly #shop: Workshop
  readonly #outcomes: Outcomes
  readonly #lines = new Map<string, Line>()
  readonly #flying = new Set<Promise<void>>()
  #booked: Flight[] = []
  #landed: Landing[] = []
  #collected: Landing[] = []

  constructor(shop: Workshop, outcomes: Outcomes) {
    this.#shop = shop
    this.#outcomes = outcomes
  }

  get hasLanded(): boolean {
    return this.#landed.length > 0
  }

  async connect(connection: Connection): Promise<void> {
    if (this.#lines.has(connection.name)) return
    const channel = outsideOf(this.#shop.setup)?.channel ?? (await openChannel(connection, this.#shop.clock))
    this.#lines.set(connection.name, { channel, busy: 0 })
  }

  /** How many more it takes now. While a server is away, one message at a time looks for it. */
  room(connection: string): number {
    const line = this.#lines.get(connection)
    return line
      ? Math.max(0, (line.outage ? 1 : line.channel.concurrency) - line.busy)
      : Number.POSITIVE_INFINITY
  }

  /** By the calendar that says `nowMs`. */
  opensMs(connection: string, nowMs: number): number {
    const outage = this.#lines.get(connection)?.outage
    return outage ? nowMs + Math.ceil(outage.untilMs - this.#shop.clock.monotonicMs()) : 0
  }

  /** After `connect`. The turn must mark the person as sending. */
  book(flight: Flight): void {
    ;(this.#lines.get(flight.connection) as Line).busy++
    this.#booked.push(flight)
  }

  /** Comes between turns: what is booked is committed by now, and so is what was collected. */
  async launch(): Promise<void> {
    for (const { letter } of this.#collected.splice(0)) this.#outcomes.delete(letter.send.sendId)
    if (this.#booked.length === 0) return
    await this.#shop.secure()
    for (const flight of this.#booked.splice(0)) {
      const flying = this.#fly(flight).finally(() => this.#flying.delete(flying))
      this.#flying.add(flying)
    }
  }

  collect(): Landing[] {
    const landed = this.#landed.splice(0)
    for (const { connection } of landed) (this.#lines.get(connection) as Line).busy--
    this.#collected.push(...landed)
    return landed
  }

  /** Of a send that an earlier worker of this process has seen to its end. */
  recall(sendId: string): Outcome | undefined {
    return this.#outcomes.get(sendId)
  }

  /** Whether the server was there until now. */
  noteOutage(connection: string, reason: string): boolean {
    const nowMs = this.#shop.clock.monotonicMs()
    const line = this.#lines.get(connection)
    if (!line || (line.outage && line.outage.untilMs > nowMs)) return false
    const count = line.outage?.count ?? 0
    line.outage = {
      reason,
      count: count + 1,
      untilMs: nowMs + Math.min(OUTAGE_MS_MAX, OUTAGE_MS_MIN * 2 ** count),
    }
    return count === 0
  }

  noteAnswer(connection: string): void {
    const line = this.#lines.get(connection)
    if (line) line.outage = undefined
  }

  warnings(): Problem[] {
    return [...this.#lines].flatMap(([name, { outage }]) =>
      outage ? { code: 'channel-away', cause: `the messages of "${name}" wait: ${outage.reason}` } : [],
    )
  }

  async settle(): Promise<void> {
    const cancel = this.#shop.clock.after(GRACE_MS, () => {
      for (const { channel } of this.#lines.values()) channel.abandon?.()
    })
    await Promise.all(this.#flying).finally(cancel)
  }

  async close(): Promise<void> {
    await this.settle()
    await Promise.all([...this.#lines.values()].map(({ channel }) => channel.close()))
  }

  async #fly(flight: Flight): Promise<void> {
    const given = await (this.#lines.get(flight.connection) as Line).channel.send(flight.letter)
    // A server may quote the message.
    const outcome =
      given.kind === 'accepted'
        ? given
        : { ...given, reason: concealMessageSecrets(given.reason, this.#shop.setup.secrets) }
    this.#outcomes.set(flight.letter.send.sendId, outcome)
    this.#landed.push({ ...flight, outcome })
    this.#shop.wake()
  }
}

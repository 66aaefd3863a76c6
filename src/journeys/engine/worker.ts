import { groupBy } from '../../model/group-by.ts'
import type { LoggedMessage } from '../../model/message.ts'
import type { Problem } from '../../model/problem.ts'
import { type QueueEntry, rejectedMessage } from '../../runtime/replay-queue.ts'
import type { Effects, Errand, StageWorker, Urgency } from '../../runtime/stage.ts'
import type { Batch } from '../../storage/log.ts'
import type { Refusal as BrokerRefusal } from '../../storage/storage.ts'
import { streamsReadBy } from '../definition/reads.ts'
import type { Listed } from '../lifecycle/roster.ts'
import { PARKED } from '../people/tally.ts'
import { refusalOf, rejectionOf } from '../rejections.ts'
import { EXCHANGE } from '../topics.ts'
import { Courier, type Outcomes } from './courier.ts'
import { exchangedIn, exchangeMessages } from './exchange.ts'
import { isHeld, replayHeld } from './held.ts'
import { Inbox } from './inbox.ts'
import type { Notice } from './notice.ts'
import { readNotices } from './reader.ts'
import { outlineOf } from './reads.ts'
import { Schedule } from './schedule.ts'
import { deadLane, sweep } from './sweep.ts'
import { Turn } from './turn.ts'
import type { Workshop } from './workshop.ts'

const MESSAGES_PER_TURN = 2048
const CHARACTERS_PER_TURN = 2 ** 19
/** A message counts once for each journey that reads its stream. */
const READINGS_PER_TURN = 2 ** 14
const PARKED_PER_TURN = 2048

export class Engine implements StageWorker {
  readonly #shop: Workshop
  readonly #courier: Courier
  readonly #schedule: Schedule
  readonly #outline: string
  #isOutdated = false
  /** Events for many people cut a turn short, and then there is no use in reading far ahead. */
  #parkedMax = PARKED_PER_TURN

  constructor(shop: Workshop, outcomes: Outcomes) {
    this.#shop = shop
    this.#courier = new Courier(shop, outcomes)
    this.#schedule = new Schedule(shop, this.#courier)
    this.#outline = outlineOf(shop.roster)
  }

  async isOutdated(): Promise<boolean> {
    const { roster } = this.#shop
    if (await roster.refresh()) this.#isOutdated ||= outlineOf(roster) !== this.#outline
    return this.#isOutdated
  }

  async take(batch: Batch, effects: Effects): Promise<number> {
    const messages = batch.messages.slice(0, countForTurn(batch.messages, this.#shop))
    await this.#turn(effects, async (turn) => {
      if (messages[0]?.stream === EXCHANGE)
        return new Inbox(turn).receive(messages.flatMap((message) => exchangedIn(message, turn.shop.state)))
      const notices = await readNotices(turn, messages, {
        reject(index, refusal, journey) {
          effects.rejections.push(rejectionOf(batch, index, refusal, journey))
          if (journey !== undefined) turn.shop.tallies.add(journey, 'rejected')
          turn.complain(journey ?? (messages[index] as LoggedMessage).stream, 'MEDIUM', refusal.message)
        },
      })
      return this.#handOn(turn, notices)
    })
    return messages.length
  }

  pending(): Urgency | undefined {
    return deadLane(this.#shop) || this.#resumed() ? 'first' : undefined
  }

  step(effects: Effects): Promise<void> {
    return this.#turn(effects, async (turn) => {
      const lane = deadLane(this.#shop)
      if (lane) return sweep(turn, lane)
      const taken = await new Inbox(turn).resume(this.#resumed() as Listed, this.#parkedMax)
      this.#parkedMax = Math.min(PARKED_PER_TURN, 2 * Math.max(1, taken))
    })
  }

  async errand(): Promise<Errand | undefined> {
    if (this.#shop.isStandIn) return undefined
    await this.#courier.launch()
    if (!this.#schedule.poll()) return undefined
    return (effects) => this.#turn(effects, (turn) => this.#schedule.work(turn))
  }

  restMs(): number {
    return this.#shop.isStandIn ? Number.POSITIVE_INFINITY : this.#schedule.restMs()
  }

  replay(entries: readonly QueueEntry[], effects: Effects): Promise<void> {
    return this.#turn(effects, async (turn) => {
      await replayHeld(turn, entries.filter(isHeld))
      const others = entries.filter((entry) => !isHeld(entry))
      const notices = await readNotices(turn, others.map(rejectedMessage), {
        rejectedFor: others.map(({ part }) => part),
        reject: (index, { group, message }) =>
          effects.rejections.push({ ...(others[index] as QueueEntry), group, reason: message }),
      })
      await this.#handOn(turn, notices)
    })
  }

  async finish(effects: Effects): Promise<void> {
    await this.#courier.launch()
    await this.#courier.settle()
    if (this.#courier.hasLanded) await this.#turn(effects, (turn) => this.#schedule.land(turn))
  }

  async refused(refusals: readonly BrokerRefusal[], effects: Effects): Promise<void> {
    effects.rejections.push(...refusals.map(refusalOf))
  }

  warnings(): readonly Problem[] {
    const { obstacle } = this.#schedule.horizon
    return [...this.#courier.warnings(), ...(obstacle ? [obstacle] : [])]
  }

  close(): Promise<void> {
    return this.#courier.close()
  }

  async #turn(effects: Effects, work: (turn: Turn) => Promise<void>): Promise<void> {
    const turn = new Turn(this.#shop, effects)
    await work(turn)
    turn.close()
  }

  async #handOn(turn: Turn, notices: readonly Notice[]): Promise<void> {
    const { setup, state } = this.#shop
    if (setup.shared) turn.effects.messages.push(...exchangeMessages(notices, state))
    else await new Inbox(turn).receive(notices)
  }

  /** A journey that has parked notices, and is not paused. */
  #resumed(): Listed | undefined {
    const { roster, tallies } = this.#shop
    return roster.all.find(
      ({ standing: { name, state } }) => state !== 'PAUSED' && tallies.get(name, PARKED) > 0,
    )
  }
}

/** An erasure reads what is committed, and so shares its turn with nothing. */
function countForTurn(messages: readonly LoggedMessage[], { roster }: Workshop): number {
  const readers = groupBy(
    roster.open.flatMap(({ versions }) => streamsReadBy(versions.values())),
    (stream) => stream,
  )
  let [characters, readings] = [0, 0]
  for (const [index, { stream, payload }] of messages.slice(0, MESSAGES_PER_TURN).entries()) {
    const erases =
      stream === 'JOURNEY_DATA'
        ? payload?.includes('erasePerson')
        : stream === EXCHANGE && payload?.startsWith('{"notices":[{"kind":"erasure"')
    if (erases) return Math.max(1, index)
    characters += payload?.length ?? 0
    readings += readers.get(stream)?.length ?? 0
    if (characters > CHARACTERS_PER_TURN || readings > READINGS_PER_TURN) return index + 1
  }
  return Math.min(messages.length, MESSAGES_PER_TURN)
}

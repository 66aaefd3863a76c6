import type { Connection } from '../../connections/settings.ts'
import type { SendStep } from '../definition/journey.ts'
import type { Listed } from '../lifecycle/roster.ts'
import { connectionOf, dueOf, LAST_STAMP, type Lane, SENDING, TIMERS } from '../people/lanes.ts'
import { sendIdOf } from '../people/run.ts'
import type { Courier } from './courier.ts'
import { dispatch, isImmediate } from './dispatch.ts'
import { Horizon } from './horizon.ts'
import { lookAndSplit } from './lookups.ts'
import { settleDoubt, settleSend } from './outcomes.ts'
import { Pace, rewindPaces } from './pace.ts'
import { advance } from './steps.ts'
import type { Trip } from './trip.ts'
import type { Turn } from './turn.ts'
import { isClosed, isHeldUp, type Workshop } from './workshop.ts'

const PEOPLE_PER_TURN = 2048
/** Timers count a machine's running time, and people are due by the calendar. */
const REST_MS_MAX = 60_000

/** Does what time and the channels bring: the timers and sends of one shard. */
export class Schedule {
  readonly horizon: Horizon
  readonly #shop: Workshop
  readonly #courier: Courier
  /** The lanes of the sends that were under way when the shard was last given up. */
  #doubts: Lane[]
  /** By queue: how many of its last turn's people left it without a send. So many more may be worth reading. */
  readonly #skipped = new WeakMap<Lane, number>()

  constructor(shop: Workshop, courier: Courier) {
    this.#shop = shop
    this.#courier = courier
    this.horizon = new Horizon(shop)
    this.#doubts = shop.lanes.all.filter(({ name }) => name === SENDING)
  }

  /** Whether `work` has something to do. Sees to it that it will, for those who are due. */
  poll(): boolean {
    const nowMs = this.#shop.clock.nowMs()
    rewindPaces(this.#shop.state, nowMs)
    const open = this.#openLanes(nowMs)
    if (open.some(({ head }) => head >= this.horizon.stamp)) this.horizon.move()
    return (
      this.#courier.hasLanded || this.#doubts.length > 0 || open.some(({ head }) => head < this.horizon.stamp)
    )
  }

  restMs(): number {
    const nowMs = this.#shop.clock.nowMs()
    const rests = this.#shop.lanes.all.map((lane) => this.#opensMs(lane, nowMs) - nowMs)
    const restMs = Math.min(...rests.map((ms) => (ms > 0 ? ms : this.horizon.restMs)))
    return Number.isFinite(restMs) ? Math.min(restMs, REST_MS_MAX) : restMs
  }

  async work(turn: Turn): Promise<void> {
    if (this.#doubts.length > 0) return this.#settleDoubts(turn)
    await this.land(turn)
    const lanes = this.#openLanes(turn.nowMs).filter(({ head }) => head < this.horizon.stamp)
    const share = Math.ceil(PEOPLE_PER_TURN / lanes.length)
    for (const lane of lanes.sort((a, b) => (a.head < b.head ? -1 : 1))) {
      if (this.#opensMs(lane, turn.nowMs) > turn.nowMs) continue
      if (lane.name === TIMERS) await this.#drive(turn, await this.#take(turn, lane, share))
      else await this.#send(turn, lane, share)
    }
  }

  /** Takes the channels' answers. */
  async land(turn: Turn): Promise<void> {
    const landed = this.#courier.collect()
    await turn.cohort.load(landed)
    for (const { person, run, letter, outcome } of landed) {
      const trip = turn.tripOf(person, run)
      if (!trip) continue
      settleSend(turn, this.#courier, trip, letter.send.sendId, outcome)
      const mayMove = !isHeldUp(this.#shop, trip.listed) && !isClosed(this.#shop, trip.listed, turn.nowMs)
      if (mayMove && trip.run.place?.phase === 'ready') advance(turn, trip, false)
    }
  }

  async #settleDoubts(turn: Turn): Promise<void> {
    const lane = this.#doubts[0] as Lane
    const trips = await turn.tripsIn(await this.#shop.lanes.take(lane, LAST_STAMP, PEOPLE_PER_TURN))
    if (trips.length === 0) this.#doubts = this.#doubts.slice(1)
    for (const trip of trips) {
      const sendId = sendIdOf(trip.person, trip.run)
      const outcome = this.#courier.recall(sendId)
      if (outcome) settleSend(turn, this.#courier, trip, sendId, outcome)
      else settleDoubt(trip)
    }
  }

  async #take(turn: Turn, lane: Lane, count: number): Promise<Trip[]> {
    const { stamp } = this.horizon
    const trips = await turn.tripsIn(await this.#shop.lanes.take(lane, stamp, count))
    return trips.filter(({ run: { place } }) => place?.lane === lane.name && place.stamp < stamp)
  }

  async #send(turn: Turn, lane: Lane, share: number): Promise<void> {
    const name = connectionOf(lane.name) as string
    const connection = this.#shop.setup.connections.get(name)
    if (connection && isCarried(connection)) await this.#courier.connect(connection)
    const pace = this.#paceOf(lane.journey, connection)
    const room = Math.min(pace.allowance(turn.nowMs), this.#courier.room(name))
    const trips = await this.#take(
      turn,
      lane,
      Math.min(share, Math.max(1, room) + 2 * (this.#skipped.get(lane) ?? 0)),
    )
    const stamps = trips.map(({ place }) => place.stamp)
    const passed = await dispatch(turn, this.#courier, trips, pace)
    const moved = trips.filter(
      ({ run: { place } }, index) => place?.lane !== lane.name || place.stamp !== stamps[index],
    )
    const left = Math.min(pace.allowance(turn.nowMs), this.#courier.room(name))
    this.#skipped.set(lane, left > 0 ? moved.length : 0)
    await this.#drive(turn, passed)
  }

  /** Takes people who are due as far as they can go, in rounds, so that each round asks the store once. */
  async #drive(turn: Turn, due: readonly Trip[]): Promise<void> {
    for (let trips = due; trips.length > 0; ) {
      const looking: Trip[] = []
      const sending: Trip[] = []
      for (const trip of trips) {
        const need = advance(turn, trip, true)
        if (need === 'looks') looking.push(trip)
        else if (need === 'sends' && this.#needsNoQueue(trip)) sending.push(trip)
      }
      if (looking.length > 0) await lookAndSplit(this.#shop, looking)
      const passed = await dispatch(turn, this.#courier, sending)
      trips = [...looking.filter(({ run }) => run.place?.phase === 'ready'), ...passed]
    }
  }

  #needsNoQueue({ step, person }: Trip): boolean {
    const connection = this.#shop.setup.connections.get((step as SendStep).connection)
    return (
      connection !== undefined && isImmediate(connection) && this.#paceOf(person.journey, connection).isFree
    )
  }

  #openLanes(nowMs: number): Lane[] {
    return this.#shop.lanes.all.filter((lane) => this.#opensMs(lane, nowMs) <= nowMs)
  }

  /** When the first of a lane may go. Infinite if something other than time must happen first. */
  #opensMs({ journey, name, head }: Lane, nowMs: number): number {
    const shop = this.#shop
    const listed = shop.roster.get(journey) as Listed
    const connection = connectionOf(name)
    if (isHeldUp(shop, listed) || isClosed(shop, listed, nowMs)) return Number.POSITIVE_INFINITY
    if (connection === undefined) return name === TIMERS ? dueOf(head) : Number.POSITIVE_INFINITY
    if (this.#courier.room(connection) === 0) return Number.POSITIVE_INFINITY
    const { opensMs } = this.#paceOf(journey, shop.setup.connections.get(connection))
    return Math.max(dueOf(head), opensMs, this.#courier.opensMs(connection, nowMs))
  }

  #paceOf(journey: string, connection: Connection | undefined): Pace {
    return new Pace(this.#shop.state, (this.#shop.roster.get(journey) as Listed).journey, connection)
  }
}

function isCarried({ settings: { type } }: Connection): boolean {
  return type === 'smtp' || type === 'smpp' || type === 'sms-gateway' || type === 'webhook'
}

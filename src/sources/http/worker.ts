import { MillraceError, type Problem } from '../../model/problem.ts'
import type { Effects, TaskSurroundings, TaskWorker } from '../../runtime/stage.ts'
import { REQUEST_POLL_MS, type Requests } from '../requests.ts'
import type { BackOff } from './back-off.ts'
import { Throttled } from './failures.ts'
import type { Mirror } from './mirror.ts'
import { fetchPage, type Page } from './page.ts'
import { Reading } from './reading.ts'
import type { Records } from './records.ts'
import type { HttpSourceSettings } from './settings.ts'
import type { Read, State } from './state.ts'
import { throttled } from './warnings.ts'

/** A longer Retry-After is a timer that is not yet due, and does not hold `run --until-idle`. */
const BUSY_WAIT_MS_MAX = 60_000

/** A mistaken Retry-After must not silence a source for good. */
const QUIET_MS_MAX = 24 * 3_600_000

/** A page's token may have expired, so its read begins again after ten outages, or two other failures. */
const STRIKES_MAX = 10
const STRIKES = { outage: 1, other: 5 }

export interface WorkerParts {
  readonly settings: HttpSourceSettings
  readonly records: Records
  readonly mirror: Mirror
  readonly requests: Requests
  readonly backOff: BackOff
}

/** A request in the background, and then the page that is being taken in. */
interface Errand {
  readonly abort: AbortController
  outcome?: { readonly page: Page } | { readonly error: unknown }
  taken: number
}

/** Reads a list on its schedule, a page at a time. */
export class HttpWorker implements TaskWorker {
  readonly #parts: WorkerParts
  readonly #surroundings: TaskSurroundings
  readonly #reading: Reading
  #state: State
  #errand: Errand | undefined
  #dueMs = Number.NEGATIVE_INFINITY
  /** The read that it found unfinished. */
  readonly #inherited: number | undefined

  constructor(parts: WorkerParts, surroundings: TaskSurroundings, state: State) {
    this.#parts = parts
    this.#surroundings = surroundings
    this.#reading = new Reading(parts.settings, parts.records.stream.name, parts.mirror, surroundings.clock)
    this.#state = state
    this.#inherited = state.read?.round
  }

  async step(effects: Effects): Promise<number> {
    const before = this.#state
    const restMs = (await this.#takeRequests(effects)) ? 0 : await this.#advance(effects)
    if (this.#state !== before) effects.writes.push(this.#parts.mirror.save(this.#state))
    return Math.min(restMs, REQUEST_POLL_MS)
  }

  isBusy(): boolean {
    const isDue = this.#state.read !== undefined || this.#dueMs === Number.NEGATIVE_INFINITY
    return isDue && this.#quietMs() <= BUSY_WAIT_MS_MAX
  }

  warnings(): readonly Problem[] {
    const { warnings, quietUntilMs = 0 } = this.#state
    return this.#quietMs() > 0 ? [throttled(this.#parts.settings, quietUntilMs), ...warnings] : warnings
  }

  async close(): Promise<void> {
    this.#dropErrand()
  }

  /** A snapshot takes the place of the read in progress, whose pages may be older than the request. */
  async #takeRequests(effects: Effects): Promise<boolean> {
    const requests = await this.#parts.requests.poll(this.#surroundings.clock)
    if (requests.length === 0) return false
    effects.writes.push(...requests.map(({ removal }) => removal))
    this.#dropErrand()
    this.#parts.backOff.lift()
    this.#state = this.#reading.begin({ ...this.#state, isAsked: true })
    return true
  }

  async #advance(effects: Effects): Promise<number> {
    const { clock } = this.#surroundings
    const { read } = this.#state
    if (read && read.next === undefined) return this.#conclude(read, effects)
    if (this.#quietMs() > 0) return this.#quietMs()
    if (!this.#errand) this.#parts.backOff.check(clock)
    if (!read) {
      const restMs = this.#dueMs - clock.monotonicMs()
      if (restMs > 0) return restMs
      this.#state = this.#reading.begin(this.#state)
      return this.#advance(effects)
    }
    const errand = this.#errand ?? this.#ask(read)
    if (!errand.outcome) return Number.POSITIVE_INFINITY
    if ('error' in errand.outcome) return this.#fail(read, errand.outcome.error)
    await this.#take(read, errand, errand.outcome.page, effects)
    return 0
  }

  #ask(read: Read): Errand {
    const { settings, records } = this.#parts
    const { clock, wake } = this.#surroundings
    const errand: Errand = { abort: new AbortController(), taken: 0 }
    this.#errand = errand
    const order = { place: read.next as string, since: read.since, signal: errand.abort.signal }
    void fetchPage(settings, records, clock, order)
      .then((page) => {
        this.#reading.checkProgress(read, page)
        errand.outcome = { page }
      })
      .catch((error: unknown) => {
        errand.outcome = { error }
      })
      .finally(wake)
    return errand
  }

  async #take(read: Read, errand: Errand, page: Page, effects: Effects): Promise<void> {
    const { mirror, backOff } = this.#parts
    if (read.strikes > 0) backOff.reset()
    else backOff.lift()
    let advanced = read
    if (errand.taken < page.entries.length) {
      const nowMs = this.#surroundings.clock.nowMs()
      const compared = await mirror.compare(
        page.entries,
        errand.taken,
        { ...this.#state, read },
        nowMs,
        effects,
      )
      errand.taken += compared.count
      effects.count('received', compared.count)
      if (compared.hasShifted) advanced = { ...read, hasShifted: true }
    }
    if (errand.taken === page.entries.length) {
      advanced = this.#reading.pass(advanced, page)
      effects.count('pages')
      this.#dropErrand()
    }
    this.#state = { ...this.#state, read: advanced }
  }

  async #conclude(read: Read, effects: Effects): Promise<number> {
    const { clock } = this.#surroundings
    this.#state = await this.#reading.conclude(this.#state, read, effects)
    if (this.#state.read) return 0
    this.#parts.backOff.reset()
    effects.count('reads')
    // The first pages of an inherited read may be long out of date.
    const ageMs = read.round === this.#inherited ? Math.max(0, clock.nowMs() - read.startedMs) : 0
    const restMs = this.#parts.settings.every - ageMs
    this.#dueMs = restMs > 0 ? clock.monotonicMs() + restMs : Number.NEGATIVE_INFINITY
    return Math.max(0, restMs)
  }

  async #fail(read: Read, error: unknown): Promise<number> {
    const { mirror, backOff } = this.#parts
    const { clock, secure } = this.#surroundings
    this.#dropErrand()
    if (error instanceof Throttled) {
      backOff.lift()
      this.#state = { ...this.#state, quietUntilMs: clock.nowMs() + Math.min(error.waitMs, QUIET_MS_MAX) }
      return 0
    }
    if (!(error instanceof MillraceError)) throw error
    backOff.note(error, clock)
    const strikes = read.strikes + (error.kind === 'unavailable' ? STRIKES.outage : STRIKES.other)
    const isKept = read.pages > 0 && strikes < STRIKES_MAX
    await secure([mirror.save({ ...this.#state, read: isKept ? { ...read, strikes } : undefined })])
    throw error
  }

  #dropErrand(): void {
    this.#errand?.abort.abort()
    this.#errand = undefined
  }

  #quietMs(): number {
    return (this.#state.quietUntilMs ?? 0) - this.#surroundings.clock.nowMs()
  }
}

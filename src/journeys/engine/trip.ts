import { type JsonObject, stringifyJson, valueAt } from '../../model/json.ts'
import type { Refusal } from '../../streams/refusal.ts'
import type { Journey, Next, Step } from '../definition/journey.ts'
import { listenersOf } from '../definition/reads.ts'
import { isStandard } from '../definition/responses.ts'
import { concealMessageSecrets } from '../definition/variables.ts'
import { verificationMessage } from '../lifecycle/orders.ts'
import type { Listed } from '../lifecycle/roster.ts'
import { IDLE, stampOf, TIMERS } from '../people/lanes.ts'
import { withoutMasked } from '../people/masking.ts'
import { type AudienceState, ENDINGS, type Ending, type Person, type Place, type Run } from '../people/run.ts'
import { conversionsIn, endingCount, stateCount, stepCount } from '../people/tally.ts'
import { isTimeZone } from '../time/time.ts'
import { touchPointOf } from '../topics.ts'
import type { Ground } from './ground.ts'
import { termOf, valuesAt } from './notice.ts'

/** The first line stays, and the oldest of the others go. */
const HISTORY_LINES_MAX = 200
/** Of a step's responses that adaptors make up. A journey's counts are one row, which every turn writes. */
const WORDS_MAX = 50

/** A run, and all the ways in which a turn can change it. Each keeps the counts and the history true. */
export class Trip {
  readonly person: Person
  readonly run: Run
  readonly listed: Listed
  /** Their audience id, as JSON. */
  readonly quotedId: string
  isChanged = false
  readonly #ground: Ground
  #scope: JsonObject | undefined

  constructor(ground: Ground, person: Person, run: Run) {
    this.#ground = ground
    this.person = person
    this.run = run
    this.quotedId = JSON.stringify(person.audienceId)
    this.listed = ground.shop.roster.get(person.journey) as Listed
  }

  /** The version that they entered. That of an earlier era is only needed to end them. */
  get journey(): Journey {
    return this.listed.versions.get(this.run.version) ?? this.listed.journey
  }

  get place(): Place {
    return this.run.place as Place
  }

  get step(): Step {
    return this.journey.steps.get(this.place.step) as Step
  }

  /** What filters and templates read. */
  get scope(): JsonObject {
    const { record = {}, entry = record } = this.run
    if (!this.#scope) {
      // In this order the copy takes a sixth of the time.
      this.#scope = { entry, ...record }
      this.#scope.entry = entry
    }
    return this.#scope
  }

  get shown(): JsonObject {
    return this.journey.audience.data.masked(this.run.record ?? {})
  }

  get timeZone(): string {
    const { audience, timeZone } = this.journey
    const own = audience.timeZoneField && valueAt(this.scope, audience.timeZoneField)
    return typeof own === 'string' && isTimeZone(own) ? own : timeZone
  }

  count(name: string, amount = 1): void {
    this.#ground.shop.tallies.add(this.person.journey, name, amount)
  }

  countResponse(step: string, response: string): void {
    const known = (name: string): number => this.#ground.shop.tallies.get(this.person.journey, name)
    const isNewWord = !isStandard(response) && known(`response/${step}/${response}`) === 0
    const isTooMany = isNewWord && known(`words/${step}`) >= WORDS_MAX
    if (isNewWord && !isTooMany) this.count(`words/${step}`)
    this.count(`response/${step}/${isTooMany ? 'other' : response}`)
  }

  note(step: string | null, what: string, why?: string): void {
    const { history } = this.run
    const { nowMs } = this.#ground
    history.push(why === undefined ? [nowMs, step, what] : [nowMs, step, what, this.#hide(why)])
    if (history.length > HISTORY_LINES_MAX) history.splice(1, 1)
    this.isChanged = true
  }

  /** Notes and counts something that has happened at their step. */
  record(what: string, why?: string): void {
    this.note(this.place.step, what, why)
    this.count(stepCount(this.place.step, what))
  }

  setRecord(record: JsonObject): void {
    this.run.entry ??= this.run.record
    this.run.record = record
    this.#scope = undefined
    this.listen()
  }

  /** Makes the terms by which events find them. */
  listen(): void {
    const terms = listenersOf(this.journey).flatMap((listener) => {
      const values = valuesAt(this.scope, listener.personFields)
      return values ? [[listener.id, termOf(this.person.journey, listener, values)] as const] : []
    })
    this.run.terms = terms.length > 0 ? terms : undefined
    this.isChanged = true
  }

  /** Leaves their step. */
  pass(next: Next, what: string, why?: string): void {
    this.record(what, why)
    this.begin()
    if (next === undefined) this.end('finished')
    else this.reach(next)
  }

  reach(step: string): void {
    const { nowMs, announcer } = this.#ground
    this.#leave()
    this.run.turns++
    this.run.place = {
      step,
      sinceMs: nowMs,
      phase: 'ready',
      lane: TIMERS,
      dueMs: nowMs,
      stamp: this.#stamp(nowMs),
      deferredMs: undefined,
    }
    this.count(stepCount(step, 'reached'))
    this.count(stepCount(step, 'here'))
    const reached = this.step
    if (
      reached.kind === 'delay' ||
      reached.kind === 'split' ||
      (reached.kind === 'send' && reached.medium === 'email')
    )
      announcer.reached(this, reached)
  }

  /** Their first step has begun to act or wait. */
  begin(): void {
    if (this.run.state === 'NEW') this.#become('PROCESSED')
  }

  /** Without `dueMs`, they keep their time and their turn. */
  stand(phase: Place['phase'], lane: string, dueMs?: number): void {
    const { place } = this
    const isMoved = dueMs !== undefined && dueMs !== place.dueMs
    if (isMoved) {
      place.dueMs = dueMs
      place.stamp = this.#stamp(dueMs)
    }
    this.isChanged ||= place.phase !== phase || place.lane !== lane
    place.phase = phase
    place.lane = lane
  }

  /** Puts them in the replay queue, at their step. */
  hold({ group, message: reason }: Pick<Refusal, 'group' | 'message'>): void {
    const { journey, key, audienceId } = this.person
    const { step } = this.place
    this.record('held', reason)
    this.count('rejected')
    this.stand('held', IDLE)
    this.#ground.effects.rejections.push({
      group,
      reason: `${touchPointOf(journey, step)}: ${this.#hide(reason)}`,
      message: stringifyJson({ audienceId, step, data: this.shown }),
      subject: this.subject,
      part: journey,
      context: JSON.stringify({ person: key, run: this.run.number }),
    })
    this.#ground.complain(
      touchPointOf(journey, step),
      'MEDIUM',
      'People are held in the replay queue. See why with `millrace errors`.',
    )
  }

  get subject(): string {
    return `${this.person.key}/${this.run.number}`
  }

  /** @param eventType The kind of event that has reached the goal. */
  convert(why: string, eventType: string): void {
    const { effects, nowMs } = this.#ground
    const { journey, audienceId } = this.person
    this.count(conversionsIn(this.run.era))
    effects.messages.push(verificationMessage(journey, eventType, { audienceId }, nowMs))
    if (this.run.end) {
      this.note(null, 'converted', why)
      this.#become('GOAL_ACHIEVED')
      this.run.terms = undefined
    } else this.end('converted', why)
  }

  end(ending: Ending, why?: string): void {
    const { run, person } = this
    const { announcer, nowMs } = this.#ground
    const step = run.place?.step as string
    this.#leave()
    this.note(null, ending, why)
    this.count(endingCount(ending))
    this.#become(ENDINGS[ending])
    // Whoever has had all steps may yet convert.
    const isGoal = (listener: string): boolean =>
      this.journey.goals.some((goal) => 'listener' in goal && goal.listener.id === listener)
    const terms = ending === 'finished' ? run.terms?.filter(([listener]) => isGoal(listener)) : undefined
    run.end = { timeMs: nowMs, ending }
    run.terms = terms
    run.place = run.record = run.entry = run.origin = run.heard = undefined
    person.open = person.open.filter((number) => number !== run.number)
    person.endedMs = nowMs
    announcer.ended(this, step, ending)
  }

  /** Takes them out of the counts of who is where. Their row is to be removed. */
  erase(): void {
    this.#leave()
    this.count(stateCount(this.run.state), -1)
    this.count('erased')
  }

  #hide(text: string): string {
    const masked = withoutMasked(text, this.journey.audience.data, this.run)
    return concealMessageSecrets(masked, this.#ground.shop.setup.secrets)
  }

  #leave(): void {
    const { place } = this.run
    if (!place) return
    this.count(stepCount(place.step, 'here'), -1)
    if (place.phase === 'held') this.#ground.release(this.subject)
  }

  #become(state: AudienceState): void {
    this.count(stateCount(this.run.state), -1)
    this.count(stateCount(state))
    this.run.state = state
    this.isChanged = true
  }

  #stamp(dueMs: number): string {
    const { shop, nowMs } = this.#ground
    this.isChanged = true
    return stampOf(Math.max(dueMs, nowMs), ++shop.state.ticket)
  }
}

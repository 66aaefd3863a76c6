import { parseJson } from '../../model/json.ts'
import type { LoggedMessage } from '../../model/message.ts'
import type { Finding, Problem } from '../../model/problem.ts'
import { suggest } from '../../model/suggest.ts'
import { type QueueEntry, rejectedMessage } from '../../runtime/replay-queue.ts'
import type { Effects, Errand, StageSurroundings, StageWorker } from '../../runtime/stage.ts'
import type { Batch } from '../../storage/log.ts'
import type { Refusal as BrokerRefusal } from '../../storage/storage.ts'
import type { Table } from '../../storage/store.ts'
import { Refusal } from '../../streams/refusal.ts'
import { parseJourney } from '../definition/parse.ts'
import type { Notes } from '../notes.ts'
import { Attributes } from '../payloads.ts'
import { suppressionKey, suppressionWrite } from '../people/suppressions.ts'
import { conversionsIn, readTallies } from '../people/tally.ts'
import { refusalOf, rejectionOf } from '../rejections.ts'
import { journeySettings } from '../settings.ts'
import type { Setup } from '../setup.ts'
import { engineError, MEDIA, SERVICES } from '../topics.ts'
import { noteIn } from './inserts.ts'
import { type Publication, queryIn, verificationMessage } from './orders.ts'
import type { Listed, Roster } from './roster.ts'
import { eraOf } from './standing.ts'
import { Transitions } from './transitions.ts'

export interface ControlParts {
  readonly setup: Setup
  readonly surroundings: StageSurroundings
  readonly roster: Roster
  readonly notes: Notes
  readonly tallies: Table
  readonly suppressions: Table
}

/** Carries out the orders that steer journeys. A turn changes one journey's standing at most. */
export class Control implements StageWorker {
  readonly #parts: ControlParts

  constructor(parts: ControlParts) {
    this.#parts = parts
  }

  async take(batch: Batch, effects: Effects): Promise<number> {
    const { roster } = this.#parts
    await roster.refresh()
    const verified = new Set<string>()
    for (const [index, message] of batch.messages.entries()) {
      const writeCount = effects.writes.length
      try {
        await this.#carryOut(message, verified, effects)
      } catch (error) {
        if (!(error instanceof Refusal)) throw error
        effects.rejections.push(rejectionOf(batch, index, error))
        effects.messages.push(
          engineError(message.stream, 'MEDIUM', SERVICES.control, error.message, this.#nowMs),
        )
      }
      if (effects.writes.slice(writeCount).some((write) => roster.isChangedBy(write))) return index + 1
    }
    return batch.messages.length
  }

  async replay([entry]: readonly QueueEntry[], effects: Effects): Promise<void> {
    await this.#parts.roster.refresh()
    try {
      await this.#carryOut(
        { ...rejectedMessage(entry as QueueEntry), timeMs: this.#nowMs },
        new Set(),
        effects,
      )
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      effects.rejections.push({ ...(entry as QueueEntry), reason: error.message })
    }
  }

  async errand(): Promise<Errand | undefined> {
    const { roster } = this.#parts
    await roster.refresh()
    const due = roster.open.find(({ journey }) => journey.completeAtMs <= this.#nowMs)
    return due && (async (effects) => this.#transitions(effects).end(due, 'COMPLETED', 'TIME'))
  }

  restMs(): number {
    return Math.min(...this.#parts.roster.open.map(({ journey }) => journey.completeAtMs)) - this.#nowMs
  }

  async refused(refusals: readonly BrokerRefusal[], effects: Effects): Promise<void> {
    effects.rejections.push(...refusals.map(refusalOf))
  }

  pending(): undefined {
    return undefined
  }

  async step(): Promise<void> {}

  warnings(): readonly Problem[] {
    return []
  }

  get #nowMs(): number {
    return this.#parts.surroundings.clock.nowMs()
  }

  #transitions(effects: Effects): Transitions {
    return new Transitions(this.#parts.roster, effects, this.#nowMs)
  }

  /** @param verified The journeys whose conversions this turn has counted. */
  async #carryOut(message: LoggedMessage, verified: Set<string>, effects: Effects): Promise<void> {
    const { stream, timeMs } = message
    const { notes, setup } = this.#parts
    if (message.payload === null) return
    if (stream === 'ASYNC_DATABASE_INSERTS')
      effects.writes.push(notes.put(noteIn(message, setup.engine.retention, this.#nowMs)))
    else if (stream === 'JOURNEY_PARSE') await this.#parse(message, effects)
    else if (stream === 'JOURNEY_DATA') this.#query(message, effects)
    else {
      const attributes = new Attributes(message)
      const listed = this.#journeyIn(attributes)
      const transitions = this.#transitions(effects)
      if (stream === 'JOURNEY_PAUSE') transitions.pause(listed, timeMs, attributes.optionalText('reason'))
      else if (stream === 'JOURNEY_RESUME') transitions.resume(listed, timeMs)
      else if (!verified.has(listed.standing.name)) await this.#verify(listed, transitions)
      if (stream === 'JOURNEY_GOAL_VERIFICATION') verified.add(listed.standing.name)
    }
  }

  /** Counts what the engine has committed, and not these messages, which may repeat. */
  async #verify(listed: Listed, transitions: Transitions): Promise<void> {
    const { standing, journey } = listed
    if (journey.completeCount === Number.POSITIVE_INFINITY) return
    const tally = (await readTallies(this.#parts.tallies)).get(standing.name)
    if ((tally?.get(conversionsIn(eraOf(standing))) ?? 0) >= journey.completeCount)
      transitions.end(listed, 'GOAL_ACHIEVED', 'COUNT')
  }

  async #parse({ payload }: LoggedMessage, effects: Effects): Promise<void> {
    const { setup, surroundings } = this.#parts
    const publication = parseJson(payload as string) as unknown as Publication
    const settings = journeySettings.safeParse(publication?.data).data
    const lists = settings ? [publication.marks, publication.unexpanded ?? []] : []
    if (!settings || typeof publication.id !== 'string' || !lists.every(Array.isArray))
      throw new Refusal('Discard only', 'this is no journey. Publish one with `millrace journey publish`.')
    const faults: Finding[] = []
    const journey = parseJourney(
      publication.id,
      { settings, unexpanded: publication.unexpanded },
      setup,
      (finding) => finding.warning || faults.push(finding),
    )
    if (faults.length > 0) {
      const texts = faults.map(({ path, cause, fix = '' }) => `${path.join('.')}: ${cause} ${fix}`)
      throw new Refusal(
        'Schema',
        `the journey "${journey.name}" cannot run in this project. ${setup.conceal('journeys', texts.join(' '))}`,
      )
    }
    this.#transitions(effects).publish(journey, publication, await surroundings.ledger.isPaused(journey.name))
    // The new version may ask for no more conversions than there have been.
    if (Number.isFinite(journey.completeCount) && this.#parts.roster.get(journey.name))
      effects.messages.push(verificationMessage(journey.name, 'VERSION', {}, this.#nowMs))
  }

  #query(message: LoggedMessage, effects: Effects): void {
    const { query, attributes } = queryIn(message)
    const transitions = this.#transitions(effects)
    if (query === 'markRunning') transitions.markRunning(this.#journeyIn(attributes))
    else if (query === 'stopJourney') transitions.end(this.#journeyIn(attributes), 'STOPPED')
    else if (query === 'completeJourney') transitions.end(this.#journeyIn(attributes), 'COMPLETED')
    else if (query === 'withdrawJourney') transitions.withdraw(this.#journeyIn(attributes))
    else if (query === 'suppressAddress' || query === 'unsuppressAddress') {
      const table = this.#parts.suppressions
      const address = attributes.text('address')
      const medium = MEDIA.find((each) => each === (attributes.optionalText('medium') ?? 'email'))
      if (!medium) throw new Refusal('Discard only', `"medium" must be one of ${MEDIA.join(', ')}.`)
      const suppression = {
        medium,
        address,
        reason: attributes.optionalText('reason') ?? 'listed',
        timeMs: Math.min(message.timeMs, this.#nowMs),
      }
      const removal = { table, key: suppressionKey(medium, address), value: null }
      effects.writes.push(query === 'suppressAddress' ? suppressionWrite(table, suppression) : removal)
    } else {
      // The engine does these, and passes over what is refused here.
      this.#journeyIn(attributes)
      attributes.text(query === 'erasePerson' ? 'audienceId' : 'person', 'person')
    }
  }

  #journeyIn(attributes: Attributes): Listed {
    const { roster } = this.#parts
    const name = attributes.text('id', 'journeyId')
    const listed = roster.get(name)
    if (listed) return listed
    const names = roster.all.map(({ standing }) => standing.name)
    throw new Refusal(
      'Data validation',
      `no journey ${JSON.stringify(name)} has been published. ${suggest(name, names)}`,
    )
  }
}

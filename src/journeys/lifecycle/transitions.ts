import type { Effects } from '../../runtime/stage.ts'
import type { Journey } from '../definition/journey.ts'
import { isSameDefinition } from '../definition/variables.ts'
import { engineError, journeyEvent, SERVICES, timestampOf, topicMessage } from '../topics.ts'
import type { Publication } from './orders.ts'
import type { Listed, Roster, StoredVersion } from './roster.ts'
import { type FinalState, isOver, type Standing } from './standing.ts'

/** The changes that one turn makes to one journey's standing. Each does nothing where it does not apply. */
export class Transitions {
  readonly #roster: Roster
  readonly #effects: Effects
  readonly #nowMs: number

  constructor(roster: Roster, effects: Effects, nowMs: number) {
    this.#roster = roster
    this.#effects = effects
    this.#nowMs = nowMs
  }

  /** @param isPaused Whether it was paused before it was ever published. */
  publish(journey: Journey, { origin, restarts, marks, timestamp }: Publication, isPaused: boolean): void {
    const { name, settings, unexpanded } = journey
    const listed = this.#roster.get(name)
    const old = listed?.standing
    const isNew = !listed || !isSameDefinition(listed.journey, journey)
    const version = (old?.version ?? 0) + Number(isNew)
    const publishedMs = Date.parse(timestamp)
    const standing: Standing =
      old && !(isOver(old) && restarts)
        ? {
            ...old,
            origin,
            version,
            marks: marks.map((mark) => old.marks.find(([stream]) => stream === mark[0]) ?? mark),
          }
        : {
            name,
            origin,
            version,
            marks,
            publishedMs,
            firstVersion: version,
            endings: old?.endings ?? [],
            ...fresh(!old && isPaused),
          }
    this.#effects.messages.push(journeyEvent(name, 'PARSED', this.#nowMs, { version }), this.#map(journey))
    this.#save(standing, isNew ? { definition: settings, unexpanded, publishedMs } : undefined)
    if (old?.isWithdrawn) this.#return(standing)
    else if (!old && isPaused) this.#announce(name, 'PAUSED')
  }

  /** @param reason Only if nobody asked for it. */
  pause({ standing }: Listed, orderedMs: number, reason: string | undefined): void {
    if (isOver(standing) || this.#isOvertaken(standing, orderedMs)) return
    this.#save({ ...standing, orderedMs })
    if (standing.state !== 'PAUSED') this.#suspend({ ...standing, orderedMs }, reason)
  }

  resume({ standing }: Listed, orderedMs: number): void {
    if (isOver(standing) || standing.isWithdrawn || this.#isOvertaken(standing, orderedMs)) return
    if (standing.state === 'PAUSED') this.#goOn({ ...standing, orderedMs })
    else this.#save({ ...standing, orderedMs })
  }

  withdraw({ standing }: Listed): void {
    if (isOver(standing) || standing.isWithdrawn) return
    if (standing.state === 'PAUSED') this.#save({ ...standing, isWithdrawn: true })
    else this.#suspend({ ...standing, isWithdrawn: true }, WITHDRAWN)
  }

  markRunning({ standing }: Listed): void {
    if (isOver(standing) || standing.hasRun) return
    this.#save({ ...standing, hasRun: true, state: standing.state === 'PARSED' ? 'RUNNING' : standing.state })
    if (standing.state === 'PARSED') this.#announce(standing.name, 'RUNNING')
  }

  /** @param goal What it has reached, unless somebody asked for its end. */
  end({ standing }: Listed, state: FinalState, goal?: 'COUNT' | 'TIME'): void {
    if (isOver(standing)) return
    const { name: id, endings } = standing
    this.#save({
      ...standing,
      state,
      endings: [...endings, state],
      reason: undefined,
      isWithdrawn: undefined,
    })
    if (goal)
      this.#effects.messages.push(
        topicMessage('JOURNEY_GOAL_ACHIEVED', id, {
          id,
          eventType: goal,
          timestamp: timestampOf(this.#nowMs),
        }),
      )
    this.#announce(id, state)
  }

  /** An order from a clock that was wrong must not outrank all that follow it. */
  #isOvertaken({ orderedMs: lastMs }: Standing, orderedMs: number): boolean {
    return orderedMs < lastMs && lastMs <= this.#nowMs + SKEW_MS
  }

  #suspend(standing: Standing, reason: string | undefined): void {
    const { name } = standing
    this.#save({ ...standing, state: 'PAUSED', reason })
    this.#announce(name, 'PAUSE')
    this.#announce(name, 'PAUSED', { reason })
    if (reason === undefined) return
    this.#effects.messages.push(
      engineError(name, 'CRITICAL', SERVICES.control, `The journey is paused: ${reason}`, this.#nowMs),
    )
  }

  /** A pause that it had before the project file lost it still holds. */
  #return(standing: Standing): void {
    const back = { ...standing, isWithdrawn: undefined }
    if (standing.reason === WITHDRAWN) this.#goOn(back)
    else this.#save(back)
  }

  #goOn(standing: Standing): void {
    this.#save({ ...standing, state: standing.hasRun ? 'RUNNING' : 'PARSED', reason: undefined })
    this.#announce(standing.name, 'RESUMED')
  }

  #map({ name, streamEntries, sourceEntries }: Journey): ReturnType<typeof topicMessage> {
    const data = [
      ...streamEntries.map(({ stream }) => ({ id: stream, type: 'STREAM', fqn: stream })),
      ...sourceEntries.map(({ source, folder }) => ({
        id: source,
        type: folder === undefined ? 'REST' : 'FLAT_FILE',
        fqn: folder,
      })),
    ]
    return topicMessage('JOURNEY_MAP', name, { journeyId: name, data, timestamp: timestampOf(this.#nowMs) })
  }

  #announce(name: string, state: string, rest?: object): void {
    this.#effects.messages.push(journeyEvent(name, state, this.#nowMs, rest))
  }

  #save(standing: Standing, version?: StoredVersion): void {
    this.#effects.writes.push(...this.#roster.write({ ...standing, changedMs: this.#nowMs }, version))
  }
}

/** How far the clock of another machine may be ahead. */
const SKEW_MS = 5000

const WITHDRAWN = 'it is no longer in the project file.'

function fresh(isPaused: boolean): Pick<Standing, 'state' | 'hasRun' | 'orderedMs' | 'changedMs'> {
  return { state: isPaused ? 'PAUSED' : 'PARSED', hasRun: false, orderedMs: 0, changedMs: 0 }
}

import type { JsonObject } from '../../model/json.ts'
import { MillraceError } from '../../model/problem.ts'
import { suggest } from '../../model/suggest.ts'
import type { Page } from '../../runtime/operation.ts'
import { badInput } from '../../runtime/operation-parts.ts'
import type { Row } from '../../storage/store.ts'
import type { Journeys } from '../journeys.ts'
import { idOf, personKey } from '../people/identity.ts'
import { connectionOf, DUE_MS_MAX, TIMERS } from '../people/lanes.ts'
import { withoutMasked } from '../people/masking.ts'
import { openPeople, runKey } from '../people/people.ts'
import { type StoredRun, storedIn } from '../people/row.ts'
import type { AudienceState, Place } from '../people/run.ts'
import { timestampOf } from '../topics.ts'
import { requireKnown } from './directory.ts'
import { siftPage } from './sifting.ts'

const RUNS_MAX = 100

interface Sieve {
  readonly name: string
  readonly state?: AudienceState | undefined
  readonly step?: string | undefined
  readonly cursor?: string | undefined
}

interface RunSummary
  extends Partial<Record<'step' | 'since' | 'due' | 'ended' | 'ending', string | undefined>> {
  readonly audienceId: string
  readonly run: number
  readonly version: number
  readonly state: AudienceState
  readonly entered: string
  readonly phase: Place['phase'] | undefined
}

interface RunInFull extends RunSummary {
  readonly record: JsonObject | undefined
  readonly history: { time: string; step: string | undefined; what: string; why: string | undefined }[]
}

/** One item for each run, in no order that means anything. */
export async function peoplePage(
  journeys: Journeys,
  { name, state, step, cursor }: Sieve,
  limit: number,
): Promise<Page> {
  const { definition, listed } = await requireKnown(journeys, name)
  const older = [...(listed?.versions.values() ?? [])].flatMap(({ steps }) => [...steps.keys()])
  const steps = new Set([...Object.keys(definition.steps), ...older])
  if (step !== undefined && !steps.has(step)) {
    const cause = `the journey "${name}" has no step ${JSON.stringify(step)}.`
    throw new MillraceError('not-found', { code: 'unknown-step', cause, fix: suggest(step, steps) })
  }
  const item = (row: Row): string | undefined => {
    const stored = storedIn(row)
    const { state: own, place } = stored.run
    return (state ?? own) === own && (step ?? place?.step) === place?.step
      ? JSON.stringify(summaryOf(stored))
      : undefined
  }
  const table = await openPeople(journeys.runtime.storage.store)
  return siftPage({ table, prefix: `${name}/`, cursor, title: "the journey's people", item }, limit)
}

export async function personOf(
  journeys: Journeys,
  name: string,
  given: string | number,
): Promise<{ name: string; audienceId: string; runs: RunInFull[] }> {
  const roster = await journeys.roster()
  const { journey: latest, versions } = roster.require(name)
  const audienceId = requireId(given)
  const person = personKey(name, audienceId)
  const count = await runCount(journeys, name, person)
  if (count === 0) {
    const cause = `${JSON.stringify(audienceId)} has not entered the journey "${name}", or has been erased.`
    const fix = `See who has with \`millrace journey people ${name}\`, and who was rejected with \`millrace errors --stage ${name}\`.`
    throw new MillraceError('not-found', { code: 'no-person', cause, fix })
  }
  const length = Math.min(count, RUNS_MAX)
  const keys = Array.from({ length }, (_, index) => runKey(name, person, count - length + 1 + index))
  const rows = await (await openPeople(journeys.runtime.storage.store)).get(keys)
  const runs = rows
    .flatMap((row) => (row ? storedIn(row) : []))
    .map((stored): RunInFull => {
      const { run } = stored
      // What either version masks stays hidden.
      const [own, current] = [(versions.get(run.version) ?? latest).audience.data, latest.audience.data]
      const history = run.history.map(([timeMs, step, what, why]) => ({
        time: timestampOf(timeMs),
        step: step ?? undefined,
        what,
        why: why && withoutMasked(withoutMasked(why, own, run), current, run),
      }))
      return { ...summaryOf(stored), record: run.record && current.masked(own.masked(run.record)), history }
    })
  return { name, audienceId, runs }
}

export async function runCount({ runtime }: Journeys, name: string, person: string): Promise<number> {
  const [first] = await (await openPeople(runtime.storage.store)).get([runKey(name, person)])
  return first ? (storedIn(first).whole?.latest ?? 1) : 0
}

export function requireId(given: string | number): string {
  const audienceId = idOf(given)
  if (audienceId !== undefined) return audienceId
  throw badInput('the audience id is empty, or too long.', 'Give it as `millrace journey people` prints it.')
}

function summaryOf({
  audienceId,
  run: { number, version, state, enteredMs, place, end },
}: StoredRun): RunSummary {
  const isTimed = place && (place.lane === TIMERS || connectionOf(place.lane) !== undefined)
  return {
    audienceId,
    run: number,
    version,
    state,
    entered: timestampOf(enteredMs),
    step: place?.step,
    phase: place?.phase,
    since: place && timestampOf(place.sinceMs),
    due: isTimed && place.dueMs > place.sinceMs ? timestampOf(Math.min(place.dueMs, DUE_MS_MAX)) : undefined,
    ended: end && timestampOf(end.timeMs),
    ending: end?.ending,
  }
}

import type { Path } from '../../model/json.ts'
import { type Report, reportUnder } from '../../model/problem.ts'
import { checkName, isTimestamp, withHead } from '../../model/stream.ts'
import { intervalOf } from '../../model/units.ts'
import { Refusal } from '../../streams/refusal.ts'
import { defineData } from '../imports/definition.ts'
import type { EntrySettings, GoalSettings, JourneySettings } from '../settings.ts'
import type { Setup } from '../setup.ts'
import { instantIn, isTimeZone, windowOf } from '../time/time.ts'
import { checkGraph } from './graph.ts'
import type { Audience, Goal, Journey, SourceEntry, Step, StreamEntry } from './journey.ts'
import { responseNamed } from './responses.ts'
import { type StepParts, stepOf } from './steps.ts'
import { type IsTimestamp, listenerOf, msOf, readStream, testOf } from './tests.ts'
import { type Definition, withoutSecrets, withSecrets } from './variables.ts'

const STEPS_MAX = 500
const GOAL_WITHIN = '7d'

/** Reports with paths that begin at the journey. After an error, the result must not be published. */
export function parseJourney(name: string, definition: Definition, setup: Setup, report: Report): Journey {
  const { settings, unexpanded } = definition
  checkName(name, 'journey', [], report)
  const timeZone =
    settings.timeZone !== undefined && isTimeZone(settings.timeZone) ? settings.timeZone : 'UTC'
  const audience = audienceOf(settings, timeZone, reportUnder(report, 'audience'))
  const isTime = timestampsOf(settings, audience, setup)
  const window = settings.window && windowOf(settings.window, reportUnder(report, 'window'))
  const written = Object.entries(settings.steps)
  const steps = stepsOf(definition, { setup, window, isTimestamp: isTime }, report)
  const journey: Journey = {
    name,
    settings,
    unexpanded,
    ...entriesOf(name, settings, audience, setup, report),
    audience,
    timeZone,
    intervalMs: settings.rate === undefined ? 0 : intervalOf(settings.rate),
    exits: listed(settings.exit, 'exit').map(([{ where }, path]) =>
      testOf(where, isTime, reportUnder(report, ...path)),
    ),
    goals: listed(settings.goal, 'goal').flatMap(
      ([goal, path]) => goalOf(goal, setup, reportUnder(report, ...path)) ?? [],
    ),
    completeCount: settings.complete?.count ?? Number.POSITIVE_INFINITY,
    completeAtMs: completeAtOf(settings, timeZone, report),
    start: settings.start ?? written[0]?.[0] ?? '',
    steps: new Map(steps.map((step) => [step.name, step])),
  }
  if (written.length > 0 && written.length <= STEPS_MAX) checkGraph(journey, report)
  else
    report({
      path: ['steps'],
      code: 'bad-steps',
      cause: `the journey has ${written.length} steps.`,
      fix: `Give it from 1 to ${STEPS_MAX}.`,
    })
  checkOwnOutput(journey, steps, report)
  return journey
}

/** One of `setup.declared`. */
export function parseDeclared(name: string, setup: Setup, report: Report): Journey {
  const definition = withoutSecrets(name, setup.declared.get(name) as JourneySettings, setup.secrets)
  return parseJourney(name, definition, setup, report)
}

/** The items of a setting that takes one or a list, each with its path. */
export function listed<Item>(setting: Item | Item[] | undefined, name: string): [Item, Path][] {
  if (setting === undefined) return []
  return Array.isArray(setting) ? setting.map((item, index) => [item, [name, index]]) : [[setting, [name]]]
}

/** A message that has lost a variable holds its people in the replay queue. */
function stepsOf(definition: Definition, parts: StepParts, report: Report): Step[] {
  const lost = new Map<unknown, string>()
  const { steps } = withSecrets(definition, parts.setup.secrets, (finding) => {
    lost.set(finding.path[1], `${finding.cause} ${finding.fix}`)
    report(finding)
  })
  return Object.entries(steps).flatMap(([name, settings]) => {
    const reason = lost.get(name)
    const step = stepOf(name, settings, parts, reason ? () => {} : reportUnder(report, 'steps', name))
    if (!reason || step?.kind !== 'send') return step ?? []
    const compose = (): never => {
      throw new Refusal('Schema', reason)
    }
    return { ...step, compose }
  })
}

function audienceOf({ audience = {} }: JourneySettings, timeZone: string, report: Report): Audience {
  const { id = [], duplicates = 'discard', reentry = 'never' } = audience
  const data = defineData(audience.fields, timeZone, reportUnder(report, 'fields'))
  const shown = [id].flat().find((field) => data.isMasked(field))
  if (shown !== undefined) {
    const cause = `"${shown}" is masked, but as the audience id it shows in histories and streams.`
    report({
      path: ['id'],
      code: 'masked-id',
      warning: true,
      cause,
      fix: 'Tell people apart by another field.',
    })
  }
  return {
    idFields: [id].flat().map((field) => field.split('.')),
    duplicates,
    reentryMs: reentry === 'never' ? Number.POSITIVE_INFINITY : reentry === 'always' ? 0 : msOf(reentry),
    data,
    timeZoneField: audience.timeZone?.split('.'),
  }
}

/** A person's field is a timestamp if the data definition, or an entry's stream, says so. */
function timestampsOf({ entry = [] }: JourneySettings, { data }: Audience, setup: Setup): IsTimestamp {
  const streams = entry.flatMap(({ stream }) =>
    stream === undefined ? [] : withHead(setup.stream(stream), setup.stream),
  )
  return (whole) => {
    const path = whole[0] === 'entry' ? whole.slice(1) : whole
    return data.isTimestamp(path.join('.')) || streams.some((stream) => isTimestamp(stream, path))
  }
}

function entriesOf(
  name: string,
  { entry = [] }: JourneySettings,
  { data, idFields }: Audience,
  setup: Setup,
  report: Report,
): Pick<Journey, 'streamEntries' | 'sourceEntries'> {
  const streamEntries: StreamEntry[] = []
  const sourceEntries: SourceEntry[] = []
  const sourceOf = ({ source = name, folder, where, map }: EntrySettings, here: Report): SourceEntry => ({
    source,
    folder,
    where: testOf(where, (path) => data.isTimestamp(path.join('.')), here),
    map: data.mapper(map, reportUnder(here, 'map')),
  })
  for (const [index, own] of entry.entries()) {
    const here = reportUnder(report, 'entry', index)
    const refuse = (cause: string, fix: string): void => here({ path: [], code: 'bad-entry', cause, fix })
    const isSource = (own.source ?? own.folder) !== undefined
    if (isSource === (own.stream !== undefined))
      refuse(
        'an entry takes people either from a stream, or from files and REST.',
        'Give it "stream", or else "source" or "folder".',
      )
    if (own.stream !== undefined) {
      const stream = readStream(own.stream, setup.stream, here)
      const where = testOf(own.where, (path) => isTimestamp(stream, path), here)
      streamEntries.push({
        stream: own.stream,
        where,
        takesHistory: own.since === 'start',
        map: data.mapper(own.map, reportUnder(here, 'map')),
      })
    } else if (isSource) {
      const source = sourceOf(own, here)
      if (own.since) refuse('only a stream has a history.', 'Remove "since".')
      if (idFields.length === 0)
        refuse('files and REST calls bring no key that says who is the same person.', 'Set audience.id.')
      if (sourceEntries.some((other) => other.source === source.source))
        refuse(`two entries have the source "${source.source}".`, 'Give each its own "source".')
      sourceEntries.push(source)
    }
  }
  if (!sourceEntries.some(({ source }) => source === name)) sourceEntries.push(sourceOf({}, () => {}))
  return { streamEntries, sourceEntries }
}

function goalOf(settings: GoalSettings, setup: Setup, report: Report): Goal | undefined {
  const { stream, on, where, lookBack, step, response, within = GOAL_WITHIN } = settings
  const withinMs = msOf(within)
  if (stream !== undefined && on && (step ?? response) === undefined)
    return { withinMs, listener: listenerOf({ stream, on, where, lookBack }, setup.stream, report) }
  if (step !== undefined && response !== undefined && (stream ?? on ?? where ?? lookBack) === undefined)
    return { withinMs, step, response: responseNamed(response, report) }
  const cause = 'a goal is either an event on a stream, or a response to a step.'
  report({ path: [], code: 'bad-goal', cause, fix: 'Write { stream, on, where }, or { step, response }.' })
  return undefined
}

function completeAtOf({ complete = {}, goal }: JourneySettings, timeZone: string, report: Report): number {
  if (complete.count !== undefined && goal === undefined) {
    const cause = 'the journey counts conversions, but has no goal.'
    report({ path: ['complete', 'count'], code: 'bad-goal', cause, fix: 'Give it a "goal".' })
  }
  if (complete.at === undefined) return Number.POSITIVE_INFINITY
  const atMs = instantIn(complete.at, timeZone)
  if (atMs !== undefined) return atMs
  const fix = 'Write an ISO 8601 date or time, such as 2027-03-04 or 2027-03-04T18:00.'
  report({ path: ['complete', 'at'], code: 'bad-time', cause: 'this is not a time.', fix })
  return Number.POSITIVE_INFINITY
}

/** The project's search for cycles does not see a journey that is published through the API. */
function checkOwnOutput({ name, streamEntries }: Journey, steps: readonly Step[], report: Report): void {
  for (const step of steps) {
    if (step.kind !== 'emit' || !streamEntries.some(({ stream }) => stream === step.stream)) continue
    const cause = `journey "${name}" takes people from the stream "${step.stream}", which it writes.`
    report({
      path: ['steps', step.name, 'emit', 'stream'],
      code: 'cycle',
      cause,
      fix: 'Emit to another stream.',
    })
  }
}

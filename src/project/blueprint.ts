import { resolve } from 'node:path'
import { conceal, reveal } from '../connections/conceal.ts'
import type { Secret } from '../connections/environment.ts'
import { groupBy } from '../model/group-by.ts'
import { isObject, type JsonObject, type Path } from '../model/json.ts'
import { type Report, reportUnder } from '../model/problem.ts'
import { defaultStream, type Inheritance } from '../model/stream.ts'
import type { Draft, FoundStreams, Givens, Plan, ViewAccess, Wiring } from '../runtime/feature.ts'
import { topicName } from '../storage/kafka/settings.ts'
import { Catalog, checkStreams } from '../streams/catalog.ts'
import { type Features, loadFeatures } from './features.ts'
import { withFound } from './found-streams.ts'
import { readSettings } from './read-settings.ts'
import { checkServer, projectSchema, type Settings } from './settings.ts'
import { checkStorage } from './storage-settings.ts'
import { anchorTlsPaths } from './tls-paths.ts'
import { checkWiring } from './wiring.ts'

/** Several walks recurse from a stage to those that feed it. */
const STAGES_MAX = 1000

/** A project that has been checked and planned, with none of its data open. */
export interface Blueprint {
  readonly settings: Settings
  readonly catalog: Catalog
  readonly plans: ReadonlyMap<keyof Features, Plan<unknown>>
  readonly wirings: readonly Wiring[]
  /** What outside systems have added to the catalog. */
  readonly found: FoundStreams
  /** The stages of whose streams nothing has been found, though an outside system describes them. */
  readonly unsurveyed: readonly string[]
  /** The same project with other such streams. Throws its problems. */
  redraw?(found: FoundStreams): Promise<Blueprint>
  /** Hides the values of variables in a text that quotes one section of the settings. */
  conceal(section: Path[number] | undefined, text: string): string
}

/** Changes what a feature has drafted, as `millrace test` does to cut it off from outside systems. */
export type Redraft = (section: keyof Features, draft: Draft<unknown>) => Draft<unknown>

/** Reports every problem. The blueprint may be used only if none was an error. */
export async function drawBlueprint(
  written: JsonObject,
  secrets: readonly Secret[],
  report: Report,
  folder = '.',
  found: FoundStreams = new Map(),
  redraft: Redraft = (_, draft) => draft,
): Promise<Blueprint> {
  const features = await loadFeatures()
  const settings = readSettings(await projectSchema(), written, secrets, report)
  checkStorage(written, report)
  checkServer(settings.server, reportUnder(report, 'server'))
  anchorTlsPaths(settings.log, folder)
  const drafts: [keyof Features, Draft<unknown>][] = []
  for (const [section, feature] of features) {
    const draft = await feature.draft(settings[section], reportUnder(report, section), settings)
    drafts.push([section, redraft(section, draft)])
  }
  const wirings = drafts.flatMap(([section, draft]) =>
    draft.wirings.map((wiring) => within(section, withFound(wiring, found))),
  )
  const surplus = wirings[STAGES_MAX]
  if (surplus) {
    const cause = `the project has more than ${STAGES_MAX} stages.`
    report({ path: surplus.path, code: 'too-large', cause, fix: 'Split it into several projects.' })
    return drawBlueprint({}, [], report)
  }
  checkStreams(settings.streams, reportUnder(report, 'streams'))
  const described = drafts.flatMap(([, { streams = [] }]) => streams)
  const known = [...Object.keys(settings.streams), ...described.map(({ name }) => name)]
  checkWiring(wirings, known, report)
  const catalog = new Catalog(
    settings.streams,
    wirings.flatMap(({ writes }) => writes.map(({ definition }) => definition)),
    [...wirings.flatMap(({ reads }) => reads.map(({ stream }) => defaultStream(stream))), ...described],
    heirsOf(wirings),
  )
  const writers = new Map(
    wirings.flatMap(({ name, writes }) => writes.map((to) => [to.definition.name, name])),
  )
  const views = new Map<string, ViewAccess>()
  const secretsOf = (section: unknown): Secret[] => secrets.filter(({ path }) => path[0] === section)
  const givens: Givens = {
    views,
    stream: (name) => catalog.get(name),
    writerOf: (stream) => writers.get(stream),
    writtenBy: (stage) => [...writers].flatMap(([stream, writer]) => (writer === stage ? [stream] : [])),
    isHead: (stream) => catalog.names().some((name) => catalog.get(name).derivation?.heads.includes(stream)),
    folder: resolve(folder),
    connections: connectionsOf(written, settings, resolve(folder)),
    limits: settings.limits,
    cacheBytes: settings.store.cacheSize,
    shared: settings.store.type !== 'embedded',
    tablesWorker: settings.store.type === 'embedded' ? undefined : settings.store.tablesWorker,
    topicOf: (stream) => (settings.log.type === 'kafka' ? topicName(settings.log, stream) : undefined),
    checkWith: (added, streams, reportOfAll) =>
      checkWiring([...wirings, ...added], [...known, ...streams], reportOfAll),
    conceal: (section, text) => conceal(text, secretsOf(section)),
    secretsOf,
    reveal: (section, text) => reveal(text, secretsOf(section)),
  }
  const plans = new Map<keyof Features, Plan<unknown>>()
  for (const [section, draft] of drafts) {
    const plan = draft.plan(givens)
    plans.set(section, plan)
    for (const [name, view] of plan.views ?? []) views.set(name, view)
  }
  const unsurveyed = wirings.flatMap(({ name, claims }) => (claims && !found.has(name) ? [name] : []))
  return {
    settings,
    catalog,
    plans,
    wirings,
    found,
    unsurveyed,
    conceal: (section, text) => givens.conceal(String(section), text),
  }
}

/** What `check` prints. */
export function describeBlueprint(blueprint: Blueprint): string[] {
  return [...blueprint.plans].flatMap(([section, plan]) =>
    plan.describe().map((line) => blueprint.conceal(section, line)),
  )
}

/** Asks the systems that sources read for their streams, and reports what they have against the project. */
export async function surveyBlueprint({ plans }: Blueprint, report: Report): Promise<FoundStreams> {
  const surveys = [...plans].map(([section, plan]) => plan.survey?.(reportUnder(report, section)))
  return new Map((await Promise.all(surveys)).flatMap((found) => [...(found ?? [])]))
}

/** Reports what outside systems have against the project. */
export async function inspectBlueprint({ plans }: Blueprint, report: Report): Promise<void> {
  await Promise.all([...plans].map(([section, plan]) => plan.inspect?.(reportUnder(report, section))))
}

function heirsOf(wirings: readonly Wiring[]): Map<string, Inheritance> {
  const outputs = groupBy(
    wirings.flatMap(({ writes }) => writes),
    ({ definition }) => definition.name,
  )
  return new Map(
    [...outputs].flatMap(([name, [first, second]]) =>
      first?.inherit && !second ? [[name, first.inherit]] : [],
    ),
  )
}

function connectionsOf(
  written: JsonObject,
  { connections }: Settings,
  folder: string,
): Givens['connections'] {
  const sound = new Map(
    Object.entries(connections).map(([name, settings]) => [name, { name, settings, folder }]),
  )
  const names = isObject(written.connections) ? Object.keys(written.connections) : []
  return new Map(names.map((name) => [name, sound.get(name)]))
}

function within(section: string, wiring: Wiring): Wiring {
  const move = <Part extends { path: Path }>(part: Part): Part => ({ ...part, path: [section, ...part.path] })
  return { ...move(wiring), reads: wiring.reads.map(move), writes: wiring.writes.map(move) }
}

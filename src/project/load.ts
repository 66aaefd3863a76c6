import { dirname, join } from 'node:path'
import { expandVariables, type Secret, type Variables } from '../connections/environment.ts'
import { noteFile, readText } from '../formats/text-file.ts'
import { parseYaml } from '../formats/yaml.ts'
import { isObject, type Json, type JsonObject, parseJson, stringifyJson } from '../model/json.ts'
import { type Finding, MillraceError, type Problem, type Report } from '../model/problem.ts'
import { partAtIssue } from '../model/validate.ts'
import type { FoundStreams } from '../runtime/feature.ts'
import {
  type Blueprint,
  drawBlueprint,
  inspectBlueprint,
  type Redraft,
  surveyBlueprint,
} from './blueprint.ts'
import { DATA_FOLDER, findProjectFile, variablesFor } from './files.ts'
import type { ProjectSettings } from './settings.ts'

const PROBLEMS_LISTED_MAX = 200

export interface Loaded {
  readonly blueprint: Blueprint
  readonly warnings: readonly Problem[]
  /** See `inspected`. */
  inspect?(outages: Outages): Promise<Loaded>
}

/** What to do about a source whose system is away. */
type Outages = 'warn' | 'fail'

export interface LoadedFile extends Loaded {
  readonly file: string
  /** Where the data lives unless the user moves it. */
  readonly dataFolder: string
  /** The least level that `run` logs. */
  readonly logLevel?: string | undefined
  /** How to give the server credentials, if not as in a millrace.yaml. */
  readonly credentialsFix?: string
  /** Whether `run` fails when a stage is halted, as a Stream Processor does. */
  readonly endsOnHalt?: boolean
  /** Puts a problem in the terms of the file, if that is not a millrace.yaml. */
  readonly reword?: (problem: Problem) => Problem
}

/** Makes another project of a file. Its problems keep their places there. */
export interface Recasting {
  /** Comes before the variables are filled in. */
  rewrite(written: Json): Json
  readonly variables: Variables
  readonly redraft: Redraft
}

/** Reads and checks a project, given its file or its folder. Throws all its problems at once. */
export async function loadFile(path: string, recasting?: Recasting): Promise<LoadedFile> {
  const file = findProjectFile(path)
  const yaml = parseYaml(readText(file), file)
  const unexpanded: Finding[] = []
  const { value, secrets } = expandVariables(
    recasting ? recasting.rewrite(yaml.value) : yaml.value,
    recasting?.variables ?? variablesFor(file),
    (found) => unexpanded.push(found),
  )
  const placeOf = (finding: Finding): string => yaml.placeOf(finding.path, partAtIssue(finding))
  const loaded = await load(value, {
    secrets,
    unexpanded,
    placeOf,
    folder: dirname(file),
    warnings: yaml.warnings,
    redraft: recasting?.redraft,
  })
  const dataFolder = join(dirname(file), DATA_FOLDER)
  return { ...loaded, file, dataFolder }
}

/** Checks settings that a program gives in place of a file. */
export function loadSettings(settings: ProjectSettings): Promise<Loaded> {
  const placeOf = ({ path }: Finding): string => ['settings', ...path].join('.')
  return load(parseJson(stringifyJson(settings)), { secrets: [], unexpanded: [], placeOf, folder: '.' })
}

interface Provenance {
  readonly secrets: readonly Secret[]
  readonly unexpanded: readonly Finding[]
  readonly placeOf: (finding: Finding) => string
  /** Where relative paths begin. */
  readonly folder: string
  /** Those of the file's syntax. */
  readonly warnings?: readonly Problem[]
  readonly redraft?: Redraft | undefined
}

async function load(written: Json, provenance: Provenance): Promise<Loaded> {
  if (!isObject(written)) {
    const cause = written === null ? 'the project is empty.' : 'the project is not a mapping of sections.'
    const finding = { path: [], code: 'bad-project', cause }
    const fix = 'Add "streams:" and "views:". `millrace init` writes an example into a new folder.'
    throw new MillraceError('project', { code: finding.code, place: provenance.placeOf(finding), cause, fix })
  }
  return draw(written, provenance, new Map())
}

async function draw(written: JsonObject, provenance: Provenance, found: FoundStreams): Promise<Loaded> {
  const { secrets, unexpanded, placeOf, folder } = provenance
  const findings = [...unexpanded]
  const report: Report = (finding) => {
    // Of a value that lacks its variable, nothing more needs saying.
    if (!unexpanded.some(({ path }) => String(path) === String(finding.path))) findings.push(finding)
  }
  const blueprint: Blueprint = {
    ...(await drawBlueprint(written, secrets, report, folder, found, provenance.redraft)),
    redraw: async (other) => (await draw(written, provenance, other)).blueprint,
  }
  const problemsOf = (some: readonly Finding[]): Problem[] => {
    const concealed = some.map((finding) => {
      const hide = (text: string): string => blueprint.conceal(finding.path[0], text)
      return { ...finding, cause: hide(finding.cause), fix: finding.fix && hide(finding.fix) }
    })
    return warningsOrThrow(concealed, placeOf)
  }
  const warnings = [...(provenance.warnings ?? []), ...problemsOf(findings)]
  const inspect = async (outages: Outages): Promise<Loaded> => {
    const remarks: Finding[] = []
    const remark: Report = (finding) =>
      remarks.push(finding.outage ? { ...finding, warning: outages === 'warn' } : finding)
    const streams = await surveyBlueprint(blueprint, remark)
    problemsOf(remarks)
    const surveyed = streams.size > 0 ? await draw(written, provenance, streams) : { blueprint, warnings }
    await inspectBlueprint(surveyed.blueprint, remark)
    notePlanFiles(surveyed.blueprint)
    return { blueprint: surveyed.blueprint, warnings: [...surveyed.warnings, ...problemsOf(remarks)] }
  }
  return { blueprint, warnings, inspect }
}

/** The project as the outside systems that it names complete it, with their warnings. Throws all their problems. */
export async function inspected<Kind extends Loaded>(loaded: Kind, outages: Outages): Promise<Kind> {
  try {
    return { ...loaded, ...(await loaded.inspect?.(outages)) }
  } finally {
    notePlanFiles(loaded.blueprint)
  }
}

function notePlanFiles({ plans }: Blueprint): void {
  for (const plan of plans.values()) plan.files?.().forEach(noteFile)
}

/** Gives the findings their places, in the file's order. If any is an error, it throws them all. */
export function warningsOrThrow(
  findings: readonly Finding[],
  placeOf: (finding: Finding) => string,
): Problem[] {
  const failed = findings.some(({ warning }) => !warning)
  // Warnings must not push the errors off the list.
  const isCrowded = failed && findings.length > PROBLEMS_LISTED_MAX
  const problems = findings
    .filter(({ warning }) => !(isCrowded && warning))
    .map((finding) => {
      const { code, cause, fix, warning } = finding
      return { code, place: placeOf(finding), cause: (failed && warning ? '(warning) ' : '') + cause, fix }
    })
  if (problems.length === 0) return problems
  const { compare } = new Intl.Collator('en', { numeric: true })
  problems.sort((a, b) => compare(a.place, b.place))
  if (!failed) return problems
  const unlisted = problems.splice(PROBLEMS_LISTED_MAX)
  const more = {
    code: 'more-problems',
    place: unlisted[0]?.place,
    cause: `and ${unlisted.length} more, from here on.`,
  }
  throw new MillraceError('project', ...problems, ...(unlisted.length > 0 ? [more] : []))
}

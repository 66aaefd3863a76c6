import { dirname, join } from 'node:path'
import { expandVariables, type Secret } from '../connections/environment.ts'
import { isObject, type Json, parseJson, stringifyJson } from '../model/json.ts'
import { type Finding, MillraceError, type Problem } from '../model/problem.ts'
import { type Blueprint, drawBlueprint } from './blueprint.ts'
import { DATA_FOLDER, findProjectFile, readText, variablesFor } from './files.ts'
import type { ProjectSettings } from './settings.ts'
import { anchorTlsPaths } from './tls-paths.ts'
import { parseYaml } from './yaml.ts'

/** These are about a key. All other findings are about its value. */
const ABOUT_KEY = new Set(['unknown-key', 'unknown-operator', 'bad-name', 'duplicate-name', 'no-effect'])

export interface Loaded {
  readonly blueprint: Blueprint
  readonly warnings: readonly Problem[]
}

export interface LoadedFile extends Loaded {
  readonly file: string
  /** Where the data lives unless the user moves it. */
  readonly dataFolder: string
  /** The least level that `run` logs. */
  readonly logLevel?: string | undefined
  /** How to give the server credentials, if not as in a millrace.yaml. */
  readonly credentialsFix?: string
  /** Puts a problem in the terms of the file, if that is not a millrace.yaml. */
  readonly reword?: (problem: Problem) => Problem
}

/** Reads and checks a project, given its file or its folder. Throws all its problems at once. */
export async function loadFile(path: string): Promise<LoadedFile> {
  const file = findProjectFile(path)
  const yaml = parseYaml(readText(file), file)
  const unexpanded: Finding[] = []
  const { value, secrets } = expandVariables(yaml.value, variablesFor(file), (found) =>
    unexpanded.push(found),
  )
  const { blueprint, warnings } = await load(value, secrets, unexpanded, (finding) =>
    yaml.placeOf(finding.path, partAtIssue(finding)),
  )
  anchorTlsPaths(blueprint.settings.log, dirname(file))
  const dataFolder = join(dirname(file), DATA_FOLDER)
  return { blueprint, warnings: [...yaml.warnings, ...warnings], file, dataFolder }
}

/** Checks settings that a program gives in place of a file. */
export function loadSettings(settings: ProjectSettings): Promise<Loaded> {
  return load(parseJson(stringifyJson(settings)), [], [], ({ path }) => ['settings', ...path].join('.'))
}

async function load(
  written: Json,
  secrets: readonly Secret[],
  unexpanded: readonly Finding[],
  placeOf: (finding: Finding) => string,
): Promise<Loaded> {
  if (!isObject(written)) {
    const cause = written === null ? 'the project is empty.' : 'the project is not a mapping of sections.'
    const finding = { path: [], code: 'bad-project', cause }
    const fix = 'Add "streams:" and "views:". `millrace init` writes an example into a new folder.'
    throw new MillraceError('project', { code: finding.code, place: placeOf(finding), cause, fix })
  }
  const findings = [...unexpanded]
  const blueprint = await drawBlueprint(written, secrets, (finding) => {
    // Of a value that lacks its variable, nothing more needs saying.
    if (!unexpanded.some(({ path }) => String(path) === String(finding.path))) findings.push(finding)
  })
  const concealed = findings.map((finding) => {
    const hide = (text: string): string => blueprint.conceal(finding.path[0], text)
    return { ...finding, cause: hide(finding.cause), fix: finding.fix && hide(finding.fix) }
  })
  return { blueprint, warnings: warningsOrThrow(concealed, placeOf) }
}

export function partAtIssue({ code }: Finding): 'key' | 'value' {
  return ABOUT_KEY.has(code) ? 'key' : 'value'
}

/** Gives the findings their places, in the file's order. If any is an error, it throws them all. */
export function warningsOrThrow(
  findings: readonly Finding[],
  placeOf: (finding: Finding) => string,
): Problem[] {
  const failed = findings.some(({ warning }) => !warning)
  const problems = findings.map((finding) => {
    const { code, cause, fix, warning } = finding
    return { code, place: placeOf(finding), cause: (failed && warning ? '(warning) ' : '') + cause, fix }
  })
  problems.sort((a, b) => a.place.localeCompare(b.place, 'en', { numeric: true }))
  if (failed) throw new MillraceError('project', ...problems)
  return problems
}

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
const ABOUT_KEY = new Set(['unknown-key', 'unknown-operator', 'bad-name', 'duplicate-name'])

export interface Loaded {
  readonly blueprint: Blueprint
  readonly warnings: readonly Problem[]
}

export interface LoadedFile extends Loaded {
  readonly file: string
  /** Where the data lives unless the user moves it. */
  readonly dataFolder: string
}

/** Reads and checks a project, given its file or its folder. Throws all its problems at once. */
export async function loadFile(path: string): Promise<LoadedFile> {
  const file = findProjectFile(path)
  const yaml = parseYaml(readText(file), file)
  const unexpanded: Finding[] = []
  const { value, secrets } = expandVariables(yaml.value, variablesFor(file), (found) =>
    unexpanded.push(found),
  )
  const { blueprint, warnings } = await load(value, secrets, unexpanded, ({ path, code }) =>
    yaml.placeOf(path, ABOUT_KEY.has(code) ? 'key' : 'value'),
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
  const failed = findings.some(({ warning }) => !warning)
  const problems = findings.map((finding) => {
    const { path, code, cause, fix, warning } = finding
    const hide = (text: string): string => blueprint.conceal(path[0], text)
    const label = failed && warning ? '(warning) ' : ''
    return { code, place: placeOf(finding), cause: label + hide(cause), fix: fix && hide(fix) }
  })
  problems.sort((a, b) => a.place.localeCompare(b.place, 'en', { numeric: true }))
  if (failed) throw new MillraceError('project', ...problems)
  return { blueprint, warnings: problems }
}

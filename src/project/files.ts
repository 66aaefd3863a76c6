import { existsSync, readFileSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { parseEnv } from 'node:util'
import type { Variables } from '../connections/environment.ts'
import { formatBytes } from '../model/bytes.ts'
import { MillraceError, messageOf } from '../model/problem.ts'

export const PROJECT_FILE = 'millrace.yaml'
export const DATA_FOLDER = '.millrace'

const FILE_BYTES_MAX = 2 ** 20

/** Those of each `tracingFiles` in progress. */
const traces = new Set<Set<string>>()

/** Adds to `files` the absolute path of every file that is noted while `load` works, also if that fails. */
export async function tracingFiles<Result>(files: Set<string>, load: () => Promise<Result>): Promise<Result> {
  traces.add(files)
  try {
    return await load()
  } finally {
    traces.delete(files)
  }
}

/** Says that the project being loaded depends on a file, or on its absence. `readText` does so by itself. */
export function noteFile(path: string): void {
  for (const files of traces) files.add(resolve(path))
}

/** Whether a path that the user gave for the project names its file, rather than its folder. */
export function namesFile(path: string): boolean {
  return existsSync(path) ? !statSync(path).isDirectory() : /\.ya?ml$/i.test(path)
}

/** The path of the project file, given that or its folder. */
export function findProjectFile(path: string): string {
  const file = namesFile(path) ? path : join(path, PROJECT_FILE)
  noteFile(file)
  if (existsSync(file)) return file
  const misnamed = file.replace(/\.yaml$/, '.yml')
  throw new MillraceError('project', {
    code: 'no-project',
    cause: `there is no ${file}.`,
    fix: existsSync(misnamed)
      ? `Rename ${misnamed} to ${PROJECT_FILE}.`
      : 'Start a project with `millrace init`, or name the folder of one with -p. For a Farm Data file, use -c.',
  })
}

/** Reads a small text file as editors save it: UTF-8 or UTF-16, with or without a byte order mark. */
export function readText(path: string): string {
  const refuse = (cause: string, fix: string): MillraceError =>
    new MillraceError('project', { code: 'unreadable-file', place: path, cause, fix })
  noteFile(path)
  if (statSync(path).size > FILE_BYTES_MAX) {
    throw refuse(
      `the file is larger than ${formatBytes(FILE_BYTES_MAX)}.`,
      'Check that it is the right file.',
    )
  }
  try {
    const bytes = readFileSync(path)
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n')
  } catch (error) {
    throw error instanceof TypeError
      ? refuse('the file is neither UTF-8 nor UTF-16.', 'Save it as UTF-8.')
      : refuse(`the file cannot be read: ${messageOf(error)}.`, 'Check its permissions.')
  }
}

/** The environment, and behind it the `.env` beside the project file, which is read only if it is needed. */
export function variablesFor(projectFile: string): Variables {
  const path = join(dirname(projectFile), '.env')
  const environment = new Map(Object.entries(process.env))
  let saved: Map<string, string | undefined> | undefined
  return (name) => {
    if (environment.has(name)) return environment.get(name)
    noteFile(path)
    const isFile = statSync(path, { throwIfNoEntry: false })?.isDirectory() === false
    saved ??= new Map(isFile ? Object.entries(parseEnv(readText(path))) : [])
    return saved.get(name)
  }
}

/** Without a byte order mark, the zero half of the first ASCII character tells. */
function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xfe || first === 0) return 'utf-16be'
  return first === 0xff || second === 0 ? 'utf-16le' : 'utf-8'
}

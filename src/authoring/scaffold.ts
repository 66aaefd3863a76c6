// What every new project is given. Nothing that is there is overwritten.

import { existsSync } from 'node:fs'
import { appendFile, mkdir, readFile, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { MillraceError, type Problem } from '../model/problem.ts'
import { DATA_FOLDER, namesFile, PROJECT_FILE } from '../project/files.ts'
import { projectJsonSchema } from '../project/settings.ts'

const SCHEMA_FILE = 'millrace.schema.json'
const IGNORED = [`${DATA_FOLDER}/`, '.env']

export interface Started {
  readonly folder: string
  readonly written: string[]
  /** These were there already, and are as they were. */
  readonly kept: string[]
  /** What to try next. */
  readonly commands: readonly string[]
  readonly warnings: readonly Problem[]
}

/** Where a new project goes, given its folder or its file. Throws if there is one. */
export function projectFileIn(path: string): { file: string; folder: string } {
  const file = namesFile(path) ? path : join(path, PROJECT_FILE)
  if (!existsSync(file)) return { file, folder: dirname(file) }
  const fix = 'Start the new project in a folder of its own: `millrace init FOLDER`.'
  throw new MillraceError('conflict', { code: 'project-exists', cause: `${file} exists already.`, fix })
}

/** @param others More files, by their paths from the project's folder. */
export async function writeProject(
  projectFile: string,
  text: string,
  others: Readonly<Record<string, string>> = {},
): Promise<Pick<Started, 'written' | 'kept'>> {
  const folder = dirname(projectFile)
  const files = new Map([
    [projectFile, `# yaml-language-server: $schema=./${SCHEMA_FILE}\n\n${text}`],
    [join(folder, SCHEMA_FILE), await projectJsonSchema()],
    ...Object.entries(others).map(([name, content]) => [join(folder, name), content] as const),
  ])
  const kept = [...files.keys()].filter((file) => existsSync(file))
  const fresh = [...files].filter(([file]) => !kept.includes(file))
  for (const [file, content] of fresh) {
    await mkdir(dirname(file), { recursive: true })
    await writeFile(file, content, { flag: 'wx' })
  }
  return { written: [...fresh.map(([file]) => file), ...(await ignoreData(folder))], kept }
}

/** Gives the file's path. The mode holds only for a file that is new. */
export async function appendLines(file: string, lines: readonly string[], mode?: number): Promise<string> {
  const start = /[^\n]$/.test(await textOf(file)) ? '\n' : ''
  await appendFile(file, `${start}${lines.join('\n')}\n`, { mode })
  return file
}

/** Adds to `.gitignore` what it lacks, and names the file if it did. */
async function ignoreData(folder: string): Promise<string[]> {
  const file = join(folder, '.gitignore')
  const present = (await textOf(file)).split(/\r?\n/)
  const missing = IGNORED.filter((line) => !present.includes(line))
  return missing.length === 0 ? [] : [await appendLines(file, missing)]
}

async function textOf(file: string): Promise<string> {
  return existsSync(file) ? readFile(file, 'utf8') : ''
}

import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { formatProblem, MillraceError } from '../../../model/problem.ts'
import type { LoadedFile } from '../../../project/load.ts'
import { loadMiaConfig } from '../../mia/load.ts'

const EXAMPLE = new URL('../../../../examples/farm-data/farm-data.json', import.meta.url)

/** Values by path, with "/" between its steps. Undefined removes a key. */
export type Edits = Record<string, unknown>
export type Files = Record<string, string | Uint8Array>

export const BROKERS = 'connections/brokers/config'
export const STATE = 'connections/state/config'

/** The example's text after some edits. Its servers have names that never resolve. */
export function exampleWith(edits: Edits = {}): string {
  const file = JSON.parse(readFileSync(EXAMPLE, 'utf8'))
  file.connections.brokers.config['bootstrap.servers'] = 'kafka.invalid:9092'
  file.connections.state.config.url = 'mongodb://mongo.invalid'
  return edited(file, edits)
}

export function edited(file: object, edits: Edits): string {
  for (const [path, value] of Object.entries(edits)) {
    const steps = path.split('/')
    const last = steps.pop() as string
    steps.reduce((parent, step) => parent[step] as Edits, file as Edits)[last] = structuredClone(value)
  }
  return JSON.stringify(file, null, 2)
}

export function folderWith(files: Files): string {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
  return folder
}

export function loadExample(edits: Edits = {}, files: Files = {}): Promise<LoadedFile> {
  return loadMiaConfig(folderWith({ 'farm-data.json': exampleWith(edits), ...files }))
}

export function problemsOf(edits: Edits, files: Files = {}): Promise<string[]> {
  return placedProblems(exampleWith(edits), loadExample(edits, files))
}

/** Each error or warning. In place of its line and column stands the rest of the line from there. */
export async function placedProblems(text: string, loading: Promise<LoadedFile>): Promise<string[]> {
  const lines = text.split('\n')
  const problems = await loading.then(
    ({ warnings }) => warnings,
    (error) => (error instanceof MillraceError ? error.problems : Promise.reject(error)),
  )
  return problems.map((problem) => {
    const [, line, column] = /(?:farm-data|config)\.json:(\d+):(\d+)$/.exec(problem.place ?? '') ?? []
    const place = line && `<${lines[Number(line) - 1]?.slice(Number(column) - 1).replace(/,$/, '')}>`
    return formatProblem({ ...problem, place })
      .replace(/\n +/, ' ')
      .replace(/\S*millrace-\w+\//g, '')
  })
}

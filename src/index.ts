import { type Logger, silentLogger } from './model/logger.ts'
import { formatProblem, MillraceError, type Problem } from './model/problem.ts'
import { libraryOf, type Millrace } from './project/library.ts'
import { inspected, type Loaded, loadFile, loadSettings } from './project/load.ts'
import { Project } from './project/project.ts'
import type { ProjectSettings } from './project/settings.ts'

export { ExactNumber } from './model/exact-number.ts'
export { type Json, type JsonObject, parseJson, stringifyJson } from './model/json.ts'
export type * from './processors/script-types.ts'
export type { CallOptions } from './project/library.ts'
export { type Logger, type Millrace, MillraceError, type Problem, type ProjectSettings }

export interface OpenOptions {
  /** The data folder. The default is `.millrace` beside the project file; settings have no default. */
  readonly data?: string
  /** Runs the stages in this process until `close`, as `millrace run` does. Reads then do not wait. */
  readonly run?: boolean
  /** Hears of the project's warnings, and of reads that are stale. The default is `process.emitWarning`. */
  readonly onWarning?: (problem: Problem) => void
  /** Hears what the stages log. A pino logger fits. */
  readonly logger?: Logger
}

/** Opens a project, given its folder, its file or its settings. Other processes may have it open too. */
export async function open(
  source: string | ProjectSettings = '.',
  options: OpenOptions = {},
): Promise<Millrace> {
  const { run = false, onWarning = emitWarning, logger = silentLogger } = options
  const loaded: Loaded & { dataFolder?: string } = await (typeof source === 'string'
    ? loadFile(source)
    : loadSettings(source))
  const data = options.data ?? loaded.dataFolder
  if (data === undefined) {
    const fix = "Name a folder: open(settings, { data: './data' })."
    throw new MillraceError('usage', { code: 'no-data-folder', cause: 'the data has no place to live.', fix })
  }
  const { blueprint, warnings } = run ? await inspected(loaded, 'warn') : loaded
  for (const warning of warnings) onWarning(warning)
  const project = await Project.open(blueprint, data, logger)
  try {
    if (run) await project.start(onWarning)
  } catch (error) {
    await project.close()
    throw error
  }
  return libraryOf(project, { catchesUp: !run, warn: onWarning })
}

function emitWarning(problem: Problem): void {
  process.emitWarning(formatProblem(problem), 'MillraceWarning')
}

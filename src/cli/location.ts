import { existsSync } from 'node:fs'
import { defaultConfigFolder } from '../compat/mia/config/locate.ts'
import type { Logger } from '../model/logger.ts'
import { MillraceError } from '../model/problem.ts'
import { PROJECT_FILE } from '../project/files.ts'
import { type LoadedFile, loadFile } from '../project/load.ts'
import { Project } from '../project/project.ts'
import { reworded } from './exit.ts'

/** The options that every command takes. */
export interface Location {
  readonly project?: string
  readonly config?: string
  readonly shape?: string
  readonly data?: string
}

/** With `storeOnly`, only the store of the result may be opened. */
export async function loadProject(location: Location, { storeOnly = false } = {}): Promise<LoadedFile> {
  const { project, shape } = location
  const isUntold = project === undefined && !existsSync(PROJECT_FILE)
  const config = location.config ?? (isUntold ? defaultConfigFolder() : undefined)
  if (config !== undefined) {
    const { loadMiaConfig } = await import('../compat/mia/load.ts')
    return loadMiaConfig(config, { shape, storeOnly })
  }
  if (shape === undefined) return loadFile(project ?? '.')
  throw new MillraceError('usage', {
    code: 'bad-option',
    cause: '--shape goes only with a Farm Data file.',
    fix: `Name one with -c, or set "shape: ${shape}" on the view in ${PROJECT_FILE}.`,
  })
}

export async function withProject<Result>(
  loaded: LoadedFile,
  { data }: Location,
  logger: Logger,
  use: (project: Project) => Promise<Result>,
): Promise<Result> {
  const project = await Project.open(loaded.blueprint, data ?? loaded.dataFolder, logger)
  try {
    return await use(project)
  } catch (error) {
    throw reworded(error, loaded)
  } finally {
    await project.close()
  }
}

import { relative } from 'node:path'
import type { Logger } from '../model/logger.ts'
import type { LoadedFile } from '../project/load.ts'
import { requireSameFooting, type Served } from '../project/restart.ts'
import type { Version, Watcher } from '../project/watcher.ts'
import { explainFailure, reworded } from './exit.ts'
import type { Service } from './service.ts'
import type { Terminal } from './terminal.ts'

const NAMED_FILES_MAX = 10

export interface Reloading {
  readonly service: Service
  readonly watcher: Watcher<LoadedFile>
  /** Throws if the project may not be served. */
  served(loaded: LoadedFile): Served
  readonly logger: Logger
  readonly terminal: Terminal
}

/** Takes or refuses each edit, until the signal. Throws only if no project runs any more. */
export async function reloadEdits(reloading: Reloading): Promise<void> {
  const { service, watcher, logger, terminal } = reloading
  try {
    for (;;) {
      const { files: paths, version } = await watcher.nextEdit()
      const files = paths.slice(0, NAMED_FILES_MAX).map((path) => relative('.', path))
      const names = files.join(', ') + (paths.length > files.length ? ', …' : '')
      if (!version) {
        logger.info({ files }, `nothing to do: ${names} changed back to what is running`)
        continue
      }
      const refusal = await take(version, reloading)
      if (refusal) {
        explainFailure(refusal.reason, terminal)
        logger.warn({ files }, `refused the change to ${names}: the project from before goes on`)
      } else {
        watcher.adopt(version)
        logger.info({ files }, `reloaded after a change to ${names}`)
        for (const url of service.otherUrls) logger.info({ url }, `listening on ${url}`)
      }
    }
  } catch (error) {
    if (!terminal.signal.aborted || error !== terminal.signal.reason) throw error
  }
}

async function take(
  { outcome }: Version<LoadedFile>,
  { service, served, terminal }: Reloading,
): Promise<{ readonly reason: unknown } | undefined> {
  if (outcome.status === 'rejected') return outcome
  const loaded = outcome.value
  let next: Served
  try {
    next = served(loaded)
    requireSameFooting(service.current, next)
  } catch (reason) {
    return { reason }
  }
  for (const warning of loaded.warnings) terminal.warn(warning)
  const refusal = await service.replace(next)
  return refusal && { reason: reworded(refusal.reason, loaded) }
}

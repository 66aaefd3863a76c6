import { once } from 'node:events'
import { isatty } from 'node:tty'
import { requireCredentials } from '../api/guard.ts'
import type { Logger } from '../model/logger.ts'
import { inspected } from '../project/load.ts'
import type { Project } from '../project/project.ts'
import type { ServerSettings } from '../project/settings.ts'
import { counted } from '../runtime/operation-parts.ts'
import { type Location, loadProject, withProject } from './location.ts'
import type { Terminal } from './terminal.ts'

const STDERR = 2

export interface RunOptions extends Location {
  readonly port?: number
  readonly host?: string
  readonly untilIdle?: boolean
}

export async function run(options: RunOptions, terminal: Terminal): Promise<void> {
  const loaded = await inspected(await loadProject(options), 'warn')
  for (const warning of loaded.warnings) terminal.warn(warning)
  if (options.untilIdle) {
    return withProject(loaded, options, terminal.logger, (project) => runUntilIdle(project, terminal))
  }
  const { server } = loaded.blueprint.settings
  const settings = { ...server, host: options.host ?? server.host, port: options.port ?? server.port }
  requireCredentials(settings, loaded.credentialsFix)
  const logger = isatty(STDERR) ? terminal.logger : await jsonLogger(loaded.logLevel)
  return withProject(loaded, options, logger, (project) => serve(project, settings, logger, terminal))
}

async function runUntilIdle(project: Project, terminal: Terminal): Promise<void> {
  const { runtime } = project.context
  await project.start()
  await runtime.idle(terminal.signal)
  terminal.signal.throwIfAborted()
  for (const { name, state, lag, queued, warnings } of (await runtime.status()).stages) {
    for (const warning of warnings) terminal.warn({ place: name, ...warning })
    if (state === 'paused') {
      const cause = `"${name}" is paused, with ${counted(lag, 'message')} to read.`
      terminal.warn({ code: 'paused', cause, fix: `Run \`millrace resume ${name}\`.` })
    }
    if (queued > 0) {
      const cause = `"${name}" has ${counted(queued, 'entry', 'entries')} in the replay queue.`
      terminal.warn({ code: 'rejected', cause, fix: 'List them with `millrace errors`.' })
    }
  }
}

async function serve(
  project: Project,
  settings: ServerSettings,
  logger: Logger,
  terminal: Terminal,
): Promise<void> {
  const { Server } = await import('../api/server.ts')
  const server = new Server(project, settings, logger)
  await project.start()
  const url = await server.listen()
  try {
    logger.info({ url }, 'listening')
    // The server is of use even if nobody reads this.
    await terminal.print([`Listening on ${url}`]).catch(() => {})
    if (!terminal.signal.aborted) await once(terminal.signal, 'abort')
    logger.info({}, 'stopping')
  } finally {
    await server.close()
  }
}

async function jsonLogger(level = 'info'): Promise<Logger> {
  const { pino } = await import('pino')
  return pino<never>({ level, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr)
}

import { once } from 'node:events'
import { setTimeout } from 'node:timers/promises'
import { isatty } from 'node:tty'
import { requireCredentials } from '../api/guard.ts'
import type { Logger } from '../model/logger.ts'
import { formatProblem, type Problem } from '../model/problem.ts'
import { TypesUnknown } from '../project/found-streams.ts'
import { inspected, type LoadedFile } from '../project/load.ts'
import type { Project } from '../project/project.ts'
import type { ServerSettings } from '../project/settings.ts'
import { counted } from '../runtime/operation-parts.ts'
import { type Location, loadProject, withProject } from './location.ts'
import type { Terminal } from './terminal.ts'

const STDERR = 2
const RETRY_MS = 1000

export interface RunOptions extends Location {
  readonly port?: number
  readonly host?: string
  readonly untilIdle?: boolean
}

export async function run(options: RunOptions, terminal: Terminal): Promise<void> {
  const written = await loadProject(options)
  const warned = new Set<string>()
  const warnOnce = (problem: Problem): void => {
    if (warned.size < warned.add(formatProblem(problem)).size) terminal.warn(problem)
  }
  for (;;) {
    const loaded = await inspected(written, 'warn')
    loaded.warnings.forEach(warnOnce)
    try {
      return await runLoaded(loaded, options, terminal)
    } catch (error) {
      if (!(error instanceof TypesUnknown)) throw error
      for (const problem of error.problems) warnOnce({ ...problem, fix: 'Millrace waits for that.' })
      await setTimeout(RETRY_MS, undefined, { signal: terminal.signal })
    }
  }
}

async function runLoaded(loaded: LoadedFile, options: RunOptions, terminal: Terminal): Promise<void> {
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
  await project.start((problem) => terminal.warn(problem))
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
  await project.start((problem) => terminal.warn(problem))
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

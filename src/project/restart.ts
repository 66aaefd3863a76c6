import { resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { MillraceError } from '../model/problem.ts'
import type { LoadedFile } from './load.ts'
import type { ServerSettings } from './settings.ts'

/** A project, and the server's settings as the command line has amended them. */
export interface Served {
  readonly loaded: LoadedFile
  readonly server: ServerSettings
}

const FIXED: Record<string, (served: Served) => unknown> = {
  'the host': ({ server }) => server.host,
  'the port': ({ server }) => server.port,
  'the log': ({ loaded }) => loaded.blueprint.settings.log,
  'the store': ({ loaded }) => loaded.blueprint.settings.store,
  "the project's folder": ({ loaded }) => resolve(loaded.dataFolder),
}

/** Refuses what a running process cannot change. It names no value, as any may be a secret. */
export function requireSameFooting(running: Served, next: Served): void {
  const problems = Object.entries(FIXED)
    .filter(([, read]) => !isDeepStrictEqual(read(running), read(next)))
    .map(([subject]) => ({
      code: 'needs-restart',
      place: next.loaded.file,
      cause: `a change of ${subject} needs a restart.`,
      fix: 'Restart `millrace run`, or undo that change.',
    }))
  if (problems.length > 0) throw new MillraceError('project', ...problems)
}

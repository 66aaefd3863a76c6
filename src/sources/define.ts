import { findConnection } from '../connections/find.ts'
import type { Path } from '../model/json.ts'
import type { Report } from '../model/problem.ts'
import { capturedStream, NAME_PATTERN, NAME_RULE } from '../model/stream.ts'
import type { Givens, Wiring } from '../runtime/feature.ts'
import { tableNameOf } from './capture/inspect.ts'
import { Rules } from './capture/rules.ts'
import type { CaptureSettings } from './capture/settings.ts'
import { captureSource } from './capture/source.ts'
import { folderSource } from './folder/source.ts'
import { httpSource } from './http/source.ts'
import { type DatabaseConnection, openDatabase } from './open-database.ts'
import type { SourceSettings } from './settings.ts'
import type { Source } from './source.ts'

/** A source whose own settings are checked. */
export interface DeclaredSource {
  readonly wiring: Wiring
  /** Undefined after a problem that leaves nothing to plan. */
  define(givens: Givens): Source | undefined
}

/** Reports with paths that begin at the source. */
export function declareSource(name: string, settings: SourceSettings, report: Report): DeclaredSource {
  checkName(name, [], report)
  if ('connection' in settings) return declareCapture(name, settings, report)
  const { to } = settings
  if (to !== undefined) checkName(to, ['to'], report)
  return {
    wiring: wiringOf(name, [[to ?? name, to === undefined ? [] : ['to']]]),
    define: (givens) =>
      settings.type === 'http'
        ? httpSource(name, settings, givens, report)
        : folderSource(name, settings, givens, report),
  }
}

function declareCapture(name: string, settings: CaptureSettings, report: Report): DeclaredSource {
  const rules = new Rules(settings)
  rules.check(report)
  const named = new Map(
    rules.all.flatMap(({ stream, path }) => (stream === undefined ? [] : [[stream, path]])),
  )
  return {
    wiring: {
      ...wiringOf(name, [...named]),
      claims: (found) => rules.streamOf(tableNameOf(found)) === found.name,
    },
    define(givens) {
      const connection = connectionOf(settings, givens, report)
      if (!connection) return undefined
      const capturer = {
        name,
        isShared: givens.shared,
        publication: 'publication' in settings ? settings.publication : undefined,
      }
      return captureSource({
        name,
        settings,
        rules,
        givens,
        open: (id) => openDatabase(connection, { ...capturer, id }),
      })
    },
  }
}

function connectionOf(
  { type, connection: name }: CaptureSettings,
  givens: Givens,
  report: Report,
): DatabaseConnection | undefined {
  const connection = findConnection(
    name,
    givens.connections,
    `{ type: ${type}, url: "\${DATABASE_URL}" }`,
    report,
  )
  const family = (some: string): string => some.replace('mariadb', 'mysql')
  if (!connection || family(connection.settings.type) === family(type))
    return connection as DatabaseConnection | undefined
  const cause = `the source is of the type ${type}, but the connection "${name}" is of the type ${connection.settings.type}.`
  report({
    path: ['connection'],
    code: 'wrong-connection',
    cause,
    fix: `Name a connection of the type ${type}.`,
  })
  return undefined
}

function wiringOf(name: string, streams: readonly (readonly [stream: string, path: Path])[]): Wiring {
  const writes = streams.map(([stream, path]) => ({
    definition: capturedStream(stream),
    path: [name, ...path],
  }))
  return { name, kind: 'source', path: [name], reads: [], writes }
}

function checkName(name: string, path: Path, report: Report): void {
  if (NAME_PATTERN.test(name)) return
  report({
    path,
    code: 'bad-name',
    cause: `${JSON.stringify(name)} cannot name a source or a stream.`,
    fix: NAME_RULE,
  })
}

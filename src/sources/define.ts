import { findConnection } from '../connections/find.ts'
import type { Path } from '../model/json.ts'
import { type Report, reportUnder } from '../model/problem.ts'
import { capturedStream, checkName } from '../model/stream.ts'
import type { Givens, Wiring } from '../runtime/feature.ts'
import { tableNameOf } from './capture/inspect.ts'
import { Rules } from './capture/rules.ts'
import { type CaptureSettings, familyOf } from './capture/settings.ts'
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

export function declareSources(all: Record<string, SourceSettings>, report: Report): DeclaredSource[] {
  return Object.entries(all).map(([name, settings]) => {
    const own = reportUnder(report, name)
    checkName(name, 'source', [], own)
    if (!('connection' in settings)) return declareSingle(name, settings, own)
    const rivals = Object.values(all).flatMap((other) =>
      other !== settings && 'connection' in other ? [new Rules(other)] : [],
    )
    return declareCapture(name, settings, rivals, own)
  })
}

/** A source that writes one stream. */
function declareSingle(
  name: string,
  settings: Exclude<SourceSettings, CaptureSettings>,
  report: Report,
): DeclaredSource {
  const { to } = settings
  if (to !== undefined) checkName(to, 'source', ['to'], report)
  return {
    wiring: wiringOf(name, [[to ?? name, to === undefined ? [] : ['to']]]),
    define: (givens) =>
      settings.type === 'http'
        ? httpSource(name, settings, givens, report)
        : folderSource(name, settings, givens, report),
  }
}

function declareCapture(
  name: string,
  settings: CaptureSettings,
  rivals: readonly Rules[],
  report: Report,
): DeclaredSource {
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
        rivals,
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
  if (!connection || familyOf(connection.settings.type) === familyOf(type))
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

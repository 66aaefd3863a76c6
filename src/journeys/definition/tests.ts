import { describeFilter } from '../../filter/describe.ts'
import { compile } from '../../filter/evaluate.ts'
import { withInstants } from '../../filter/instants.ts'
import { ALWAYS } from '../../filter/syntax.ts'
import { parseWhere } from '../../filter/where.ts'
import { type Json, type Path, stringifyJson } from '../../model/json.ts'
import { type Report, reportUnder } from '../../model/problem.ts'
import {
  checkName,
  isTimestamp,
  type StreamDefinition,
  type StreamLookup,
  withHead,
} from '../../model/stream.ts'
import { duration } from '../../model/units.ts'
import { digestOf } from '../digest.ts'
import type { Listener, Test } from './journey.ts'

export type IsTimestamp = (path: Path) => boolean

/** Reports under `where`. */
export function testOf(where: Json | undefined, isTime: IsTimestamp, report: Report): Test {
  const here = reportUnder(report, 'where')
  const parsed = where === undefined ? ALWAYS : parseWhere(where, 'local', here)
  const filter = withInstants(parsed, (_, path) => isTime(path), here)
  const test = compile(filter)
  return { holds: (record) => test(record, record), text: describeFilter(filter, { local: '', foreign: '' }) }
}

/** A stream whose records a journey reads. Reports under `stream`. */
export function readStream(name: string, streams: StreamLookup, report: Report): StreamDefinition {
  checkName(name, 'journey', ['stream'], report)
  const stream = withHead(streams(name), streams)
  if (stream.derivation?.keyOnly) {
    const cause = `"${name}" is a view in key-only mode, whose messages hold no record.`
    report({ path: ['stream'], code: 'key-only-view', cause, fix: 'Give the view another mode.' })
  }
  return stream
}

interface ListenerSettings {
  readonly stream: string
  readonly on: Readonly<Record<string, string>>
  readonly where?: Json | undefined
  readonly lookBack?: string | undefined
}

export function listenerOf(
  { stream, on, where, lookBack }: ListenerSettings,
  streams: StreamLookup,
  report: Report,
): Listener {
  const definition = readStream(stream, streams, report)
  const pairs = Object.entries(on)
  if (pairs.length === 0) {
    const cause = 'nothing says which person an event concerns.'
    report({
      path: ['on'],
      code: 'no-match-fields',
      cause,
      fix: "Write the event's field: the person's field, as in { customerId: id }.",
    })
  }
  return {
    id: digestOf(stringifyJson([stream, on, where, lookBack])),
    stream,
    where: testOf(where, (path) => isTimestamp(definition, path), report),
    eventFields: pairs.map(([field]) => field.split('.')),
    personFields: pairs.map(([, field]) => field.split('.')),
    lookBackMs: msOf(lookBack) ?? 0,
  }
}

export function msOf(text: string): number
export function msOf(text: string | undefined): number | undefined
export function msOf(text: string | undefined): number | undefined {
  return text === undefined ? undefined : duration.parse(text)
}

import { encode } from '../../model/code.ts'
import type { Report } from '../../model/problem.ts'
import type { Givens } from '../../runtime/feature.ts'
import type { SnapshotProgress } from '../../runtime/stage.ts'
import type { CatalogEntry } from '../../streams/catalog.ts'
import { Requests } from '../requests.ts'
import type { Source } from '../source.ts'
import { BackOff } from './back-off.ts'
import { describeApi } from './describe.ts'
import { digest } from './digest.ts'
import { inspectApi } from './inspect.ts'
import { loadState, Mirror } from './mirror.ts'
import { Records } from './records.ts'
import type { HttpSourceSettings } from './settings.ts'
import { type State, stateFor } from './state.ts'
import { HttpWorker } from './worker.ts'

/** Polls a list in an HTTP API, and writes how it changes. */
export function httpSource(
  name: string,
  settings: HttpSourceSettings,
  givens: Givens,
  report: Report,
): Source {
  const stream: CatalogEntry = givens.stream(settings.to ?? name)
  checkSettings(settings, stream, report)
  const records = new Records(name, settings, stream, givens.limits)
  // What is stored describes the stream, so it holds when the source is renamed, and not for another stream.
  const scope = encode(givens.topicOf(stream.name) ?? stream.name)
  const fingerprint = fingerprintOf(settings, stream)
  const backOff = new BackOff()
  return {
    name,
    describe: () => describeApi(name, settings, stream),
    inspect: (findings) => inspectApi(settings, records, findings).then(() => undefined),
    async open(surroundings) {
      const { store } = surroundings
      const mirror = await Mirror.open(surroundings, scope, records)
      const requests = await Requests.open(store, name)
      const state = stateFor(fingerprint, await loadState(store, scope))
      return new HttpWorker({ settings, records, mirror, requests, backOff }, surroundings, state)
    },
    async report({ store }) {
      const isRequested = (await (await Requests.open(store, name)).waiting()).length > 0
      const state = stateFor(fingerprint, await loadState(store, scope))
      return { snapshots: [{ table: stream.name, stream: stream.name, ...progressOf(state, isRequested) }] }
    },
  }
}

function checkSettings(
  settings: HttpSourceSettings,
  { name, key, keyless }: CatalogEntry,
  report: Report,
): void {
  const { format, records, paging, incremental } = settings
  if (key.length === 0) {
    report({
      path: [],
      code: 'no-key',
      cause: `stream "${name}" has no key, which is needed to compare one read with the next.`,
      fix: `Set streams.${name}.key to the field that identifies a record${keyless ? ', and remove "keyless"' : ''}.`,
    })
  }
  if (format === 'ndjson' && records !== undefined) {
    const cause = 'in NDJSON each line is a record, so no field holds them.'
    report({ path: ['records'], code: 'bad-value', cause, fix: 'Remove either "records" or "format".' })
  }
  if (paging && 'param' in paging && paging.param === incremental?.param) {
    const cause = `"paging" and "incremental" both set the parameter "${paging.param}".`
    report({ path: ['incremental', 'param'], code: 'bad-value', cause, fix: 'Give each its own.' })
  }
}

/** Leaves out the headers, so that a new token does not start a new read. */
function fingerprintOf(settings: HttpSourceSettings, stream: CatalogEntry): string {
  const { url, records, paging, incremental } = settings
  const { key, fields, dateOrder, decimalMark, epochUnit } = stream
  const typing = [[...fields].sort(), dateOrder, decimalMark, epochUnit]
  return digest(JSON.stringify([url, records, paging, incremental?.field, incremental?.param, key, typing]))
}

function progressOf(state: State, isRequested: boolean): Pick<SnapshotProgress, 'state' | 'rows'> {
  if (isRequested) return { state: 'waiting', rows: 0 }
  if (!state.isBackfill && !state.isAsked) return { state: 'done', rows: state.snapshotRows }
  return state.read ? { state: 'reading', rows: state.read.rows } : { state: 'waiting', rows: 0 }
}

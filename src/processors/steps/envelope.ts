import { type Change, writeChange } from '../../model/change.ts'
import { eachField } from '../../model/json-text.ts'

const OWN = new Set(['op', 'before', 'after'])

/**
 * What says where and when a change happened, in Debezium's names. Anything else may hold a record's values,
 * as MongoDB's `updateDescription` and MySQL's `source.query` do.
 */
const TIMES = ['ts_ms', 'ts_us', 'ts_ns']
const HARMLESS = new Map<string, ReadonlySet<string>>([
  [
    'source',
    new Set([
      ...TIMES,
      ...['connector', 'name', 'version', 'snapshot', 'db', 'schema', 'table', 'collection'],
      ...['txId', 'lsn', 'xmin', 'sequence', 'server_id', 'gtid', 'file', 'pos', 'row', 'thread'],
      ...['rs', 'ord', 'txnNumber', 'wallTime', 'scn', 'commit_scn', 'change_lsn', 'commit_lsn'],
    ]),
  ],
  ['transaction', new Set(['id', 'total_order', 'data_collection_order'])],
])

/** `changed`, with the other parts of the payload that `arrived` was read from: all, or only the harmless. */
export function rewritten(payload: string, arrived: Change, changed: Change, keepsAll: boolean): string {
  const text = writeChange(changed)
  if (payload === writeChange(arrived)) return text
  let others = ''
  eachField(payload, (name, json) => {
    const kept = OWN.has(name) ? undefined : keepsAll ? json : harmlessOf(name, json)
    if (kept !== undefined) others += `,${JSON.stringify(name)}:${kept}`
  })
  return `${text.slice(0, -1)}${others}}`
}

function harmlessOf(name: string, json: string): string | undefined {
  if (TIMES.includes(name)) return json
  const harmless = HARMLESS.get(name)
  if (!harmless || !json.startsWith('{')) return undefined
  const kept: string[] = []
  eachField(json, (inner, value) => {
    if (harmless.has(inner)) kept.push(`"${inner}":${value}`)
  })
  return `{${kept.join(',')}}`
}

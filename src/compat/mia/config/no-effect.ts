// Every key that the translation did not use is named in a warning.

import type { Finding } from '../../../model/problem.ts'
import { closest } from '../../../model/suggest.ts'
import { counted } from '../../../runtime/operation-parts.ts'
import type { Entry } from './reading.ts'
import { scalarText } from './secrets.ts'

type Rule = readonly [names: RegExp, reason: string, agreeing?: RegExp]

/** librdkafka's keys. A value that asks for what Millrace does anyway draws no warning. */
const KAFKA_RULES: readonly Rule[] = [
  [
    /^auto\.offset\.reset$/,
    'a new view reads its topics from their start',
    /^(earliest|smallest|beginning)$/,
  ],
  [/^(request\.required\.)?acks$/, 'Millrace always waits for all replicas in sync', /^(all|-1)$/],
  [/^enable\.idempotence$/, 'the producer is always idempotent', /^true$/],
  [/^allow\.auto\.create\.topics$/, 'with this file, Millrace creates no topics', /^false$/],
  [/^isolation\.level$/, 'Millrace reads only committed transactions', /^read_committed$/],
  [/^partitioner$/, "Millrace uses the Java client's partitioner, murmur2", /^murmur2(_random)?$/],
  [
    /^enable\.auto\.(commit|offset\.store)$|^auto\.commit\./,
    'positions are committed with the state',
    /^false$/,
  ],
  [/^transaction(al)?\./, 'Millrace manages its own transactions'],
  [
    /^(queued|queue|fetch|batch|linger)\.|^max\.partition\.fetch\./,
    'Millrace sizes its own fetches and batches',
  ],
  [
    /^(group\.(instance|protocol)|partition\.assignment|heartbeat|max\.poll)\b/,
    'Millrace manages its own group',
  ],
  [
    /^(retries|retry\.|reconnect\.|(message|delivery)\.(send|timeout))/,
    'Millrace retries an outage without end',
  ],
  [/^(group\.id|session\.timeout\.ms|commitIntervalMs)$/, 'only consumers have it'],
  [/^compression\.(type|codec)$/, 'only producers have it'],
]

/** After an error, keys go unused that would count once it is mended, so only misspelt ones are named. */
export function unusedFindings(entries: readonly Entry[], failed: boolean): Finding[] {
  const alike = new Map<string, { entry: Entry; reason: string; fix: string; others: number }>()
  for (const entry of entries.filter(({ used }) => !used)) {
    const { name, value, forKafka, sought } = entry
    const [, ruled, agreeing] = (forKafka && KAFKA_RULES.find(([names]) => names.test(name))) || []
    if (agreeing?.test(scalarText(value)?.toLowerCase() ?? '')) continue
    const known = entry.reason ?? ruled
    const near = known === undefined ? closest(name, sought) : undefined
    if (failed && near === undefined) continue
    const reason =
      known ?? (forKafka ? "Millrace's Kafka client has no such key" : 'it is not a known key here')
    const key = JSON.stringify([name, reason])
    const first = alike.get(key)
    if (first) first.others++
    else
      alike.set(key, {
        entry,
        reason,
        fix: near ? `Did you mean "${near}"?` : 'It can be removed.',
        others: 0,
      })
  }
  return [...alike.values()].map(({ entry: { name, path }, reason, fix, others }) => {
    const where = others > 0 ? `, here and in ${counted(others, 'other place')}` : ''
    const cause = `${JSON.stringify(name)} has no effect${where}: ${reason}.`
    return { path, code: 'no-effect', cause, fix, warning: true }
  })
}

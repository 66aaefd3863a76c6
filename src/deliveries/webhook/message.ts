import { createHash } from 'node:crypto'
import type { Row, Target } from '../destination.ts'
import { rowText } from '../http/row-text.ts'

/** The same rows give the same id. The table tells apart two deliveries of one stream to one receiver. */
export function messageId(rows: readonly Row[], { table }: Target): string {
  const hash = createHash('sha256').update(JSON.stringify([table, ...rows.map(({ id }) => id)]))
  return `msg_${hash.digest('hex').slice(0, 40)}`
}

/** It holds no time of sending, as a receiver may refuse an idempotency key that returns with another body. */
export function messageBody(rows: readonly Row[], { table, method, variation }: Target): string {
  const events = rows.map((row) => eventText(row, variation)).join(',')
  return `{"type":"millrace.${method}","table":${JSON.stringify(table || null)},"events":[${events}]}`
}

function eventText(row: Row, variationColumn: string): string {
  const { id, shape, values } = row
  const action = row.action === 'put' ? 'put' : 'delete'
  const key = rowText(row, shape.keyLength)
  const variation = values[shape.columns.indexOf(variationColumn)] ?? 'null'
  return `{"id":"${id}","action":"${action}","key":${key},"variation":${variation},"record":${rowText(row)}}`
}

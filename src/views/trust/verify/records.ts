import { type JsonObject, parseJson } from '../../../model/json.ts'
import { NO_VARIATION } from '../../../model/variation.ts'
import { abridged, firstMismatch } from '../../../runtime/verify/mismatch.ts'
import type { Difference } from '../../../runtime/verify/verifier.ts'
import type { Row } from '../../../storage/store.ts'
import { isFromSnapshot, nodeRow, variationIn } from '../../stored/node-row.ts'
import type { ViewNode } from '../../view.ts'
import { isSameTerms, keyIn, objectIn } from '../damage.ts'
import { digestOf } from '../order.ts'
import type { Case, Ruling } from './audit.ts'
import type { Reporter } from './reporter.ts'

export type Flaw = Pick<Difference, 'kind' | 'path' | 'expected' | 'actual' | 'detail'>

/** Holds a row of a node's table to what the engine would store for the true record. */
export function judgeRecord(node: ViewNode, { key, row, entry }: Case, reporter: Reporter): Ruling {
  const { text = null, variation = NO_VARIATION, round = 0, partition = 0 } = entry ?? {}
  const record = text === null ? null : (parseJson(text) as JsonObject)
  const backfill = row !== undefined && isFromSnapshot(row)
  const isKept = text !== null || variation !== NO_VARIATION
  const flaw = flawOf(isKept ? nodeRow(node, { key, text, record, variation, backfill }) : undefined, row)
  if (!flaw) return row ? 'right' : 'rightly absent'
  return reporter.suspect(
    round,
    { ...flaw, subject: 'record', key: keyIn(key) ?? { unreadable: key }, of: node.id },
    { kind: 'record', node: node.number, key, seen: digestOf(row), text, variation },
    partition,
  )
}

/** Undefined if the texts are equal as JSON. */
export function textFlaw(expected: string, actual: string): Flaw | undefined {
  if (expected === actual) return undefined
  const found = objectIn(actual)
  if (!found) return { kind: 'wrong', actual: abridged(actual), detail: 'it is not a JSON object' }
  const mismatch = firstMismatch(parseJson(expected), found)
  return mismatch && { kind: 'wrong', ...mismatch }
}

function flawOf(expected: Row | undefined, row: Row | undefined): Flaw | undefined {
  if (!expected) return row && { kind: 'extra' }
  if (!row) return { kind: 'missing', detail: expected.value ? undefined : 'its delete is not remembered' }
  if (!expected.value !== !row.value) return { kind: row.value ? 'extra' : 'missing' }
  const wrong = (detail: string): Flaw => ({ kind: 'wrong', detail })
  if (expected.value !== row.value)
    return textFlaw(expected.value, row.value) ?? wrong('it is spelt otherwise than in its stream')
  if (variationIn(expected) !== variationIn(row))
    return wrong('the variation that is remembered for it is another')
  if (expected.meta !== row.meta) return wrong('its flags do not follow from its fields')
  return isSameTerms(expected.terms, row.terms)
    ? undefined
    : wrong('its index terms do not follow from its fields')
}

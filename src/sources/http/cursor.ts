import { encode, TEXT_CODES } from '../../model/code.ts'
import { type Json, parseJson } from '../../model/json.ts'
import { variationOf } from '../../model/variation.ts'
import { textAt } from './body.ts'

/** A value of the field that an incremental read goes by. */
export interface Cursor {
  /** As the API wrote it, which is how the API can be expected to read it. */
  readonly text: string
  /** Sorts as the numbers or the instants do. */
  readonly rank: string
}

/** APIs quote numbers that are too long for a double. */
const QUOTED_NUMBER = /^"(-?(?:0|[1-9]\d*)(?:\.\d+)?)"$/

/**
 * Undefined unless the field holds a number or a time.
 * @param typed The record with its declared types, in which a time of any spelling has become ISO.
 */
export function cursorOf(field: string, record: string, typed: string): Cursor | undefined {
  const [written, json] = [textAt(record, field), textAt(typed, field)]
  if (written === undefined || json === undefined) return undefined
  const value: Json = parseJson(QUOTED_NUMBER.exec(json)?.[1] ?? json)
  const rank = variationOf(value)
  return rank ? { text: written.startsWith('"') ? JSON.parse(written) : written, rank } : undefined
}

export function higher(a: Cursor | undefined, b: Cursor | undefined): Cursor | undefined {
  return a && b ? (b.rank > a.rank ? b : a) : (a ?? b)
}

/** A number is after no time. */
export function isAfter({ rank }: Cursor, timeMs: number): boolean {
  return rank >= TEXT_CODES.from && rank > encode(new Date(timeMs).toISOString().replace('Z', '000000Z'))
}

// Ajv knows only doubles. It is given a copy with stand-ins for exact numbers, and the keywords that compare
// numbers look up the originals.

import { ExactNumber, parseDecimal } from '../../../model/exact-number.ts'
import { type Json, type JsonObject, setField } from '../../../model/json.ts'

const originals = new WeakMap<object, Json>()

/** The same value, unless it holds an exact number. A stand-in is whole exactly if its original is. */
export function withStandIns(value: Json): Json {
  if (typeof value !== 'object' || value === null) return value
  if (value instanceof ExactNumber) {
    const { digits, point } = parseDecimal(value.text)
    return point < digits.length
      ? 0.5
      : Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, Number(value.text)))
  }
  let copy: JsonObject | undefined
  for (const name of Object.keys(value)) {
    const inner = (value as JsonObject)[name] as Json
    const standIn = withStandIns(inner)
    if (Object.is(standIn, inner)) continue
    copy ??= (Array.isArray(value) ? [...value] : { ...value }) as JsonObject
    setField(copy, name, standIn)
  }
  if (copy) originals.set(copy, value)
  return copy ?? value
}

/** What stands under `name` in the original of `holder`. */
export function originalIn(holder: object, name: string | number): Json {
  return ((originals.get(holder) ?? holder) as JsonObject)[name] as Json
}

export function originalOf(value: Json): Json {
  return (typeof value === 'object' && value !== null && originals.get(value)) || value
}

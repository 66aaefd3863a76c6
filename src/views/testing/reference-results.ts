// The reference join's own idea of select, orderBy, pluck and aggregate, read from the settings as written.

import { isNumber, numberFrom } from '../../model/exact-number.ts'
import { isObject, type Json, type JsonObject } from '../../model/json.ts'
import type { ResultSettings } from '../definition/result-settings.ts'
import { atDotted, order, SCALE, scaled, type Value } from './reference-values.ts'

export function selected(record: JsonObject, select: ResultSettings['select']): JsonObject {
  if (!select) return record
  const result: JsonObject = {}
  for (const item of [select].flat()) {
    const picks = typeof item === 'string' ? [[item, item]] : Object.entries(item)
    for (const [name = '', field = ''] of picks) {
      const value = atDotted(record, field)
      if (value === undefined) continue
      const names = typeof item === 'string' ? name.split('.') : [name]
      let holder = result
      for (const step of names.slice(0, -1)) {
        holder[step] ??= {}
        holder = holder[step] as JsonObject
      }
      holder[names.at(-1) as string] = value
    }
  }
  return result
}

/** `records` are in key order, which a stable sort keeps among ties. */
export function arranged(records: readonly JsonObject[], settings: ResultSettings): JsonObject[] {
  const { orderBy = {}, one, limit } = settings
  const keys = [orderBy]
    .flat()
    .flatMap((item) => Object.entries(typeof item === 'string' ? { [item]: 'asc' } : item))
  const sorted = records.toSorted((a, b) => {
    const signs = keys.map(
      ([field, direction]) =>
        totalOrder(atDotted(a, field), atDotted(b, field)) * (direction === 'asc' ? 1 : -1),
    )
    return signs.find((sign) => sign !== 0) ?? 0
  })
  return sorted.slice(0, one ? 1 : limit)
}

export function aggregated(
  records: readonly JsonObject[],
  aggregate: NonNullable<ResultSettings['aggregate']>,
): JsonObject {
  const fields = Object.entries(aggregate).map(([name, measure]) => {
    if (measure === 'count') return [name, records.length]
    const [operator, field] = Object.entries(measure)[0] as [string, string]
    return [
      name,
      measured(
        operator,
        records.map((record) => atDotted(record, field) ?? null),
      ),
    ]
  })
  return Object.fromEntries(fields)
}

function measured(operator: string, values: readonly Json[]): Json {
  const numbers = values.filter(isNumber)
  const sum = numbers.reduce<bigint>((total, value) => total + scaled(value), 0n)
  const ordered = values.filter((value) => isNumber(value) || typeof value === 'string').sort(totalOrder)
  if (operator === 'count') return values.filter((value) => value !== null).length
  if (operator === 'sum') return numberFrom(`${sum}e-${SCALE}`)
  if (operator === 'avg') return numbers.length > 0 ? mean(sum, BigInt(numbers.length)) : null
  return ordered.at(operator === 'min' ? 0 : -1) ?? null
}

function mean(sum: bigint, count: bigint): Json {
  const size = sum < 0n ? -sum : sum
  const digits = Math.max(20, String(size).replace(/0+$/, '').length)
  const quotient = (size * 10n ** 60n) / count
  const unit = 10n ** BigInt(Math.max(0, String(quotient).length - digits))
  return numberFrom(`${sum < 0n ? '-' : ''}${((quotient + unit / 2n) / unit) * unit}e-${SCALE + 60}`)
}

/** The trials sort by no objects or arrays. */
function totalOrder(a: Value, b: Value): number {
  return rankOf(a) - rankOf(b) || Math.sign(order(a, b)) || 0
}

function rankOf(value: Value = null): number {
  const tests = [
    value === null,
    isNumber(value),
    typeof value === 'string',
    isObject(value),
    Array.isArray(value),
  ]
  return [...tests, value === false, true].indexOf(true)
}

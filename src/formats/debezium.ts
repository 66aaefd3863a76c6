// Debezium writes through Kafka Connect's JSON converter, which can wrap a value as {"schema","payload"}.
// The schema names the types that JSON lacks. They are decoded here, on the text, so nothing else changes.

import { normalizeInstant } from '../model/instant.ts'
import { fieldOf, isObject, type Json, type JsonObject, valueAt } from '../model/json.ts'
import { compact, fieldText, itemTexts } from '../model/json-text.ts'
import { instantFromEpoch } from './dates.ts'
import { mapFields } from './fields.ts'
import type { EpochUnit } from './options.ts'

/** Gives the JSON for a value, or undefined to leave one that its type cannot hold as it came. */
type Decode = (text: string, schema: JsonObject) => string | undefined

const INTEGER = /^-?\d{1,20}$/
/** Long enough for PostgreSQL's longest number. */
const BASE64 = /^"[A-Za-z0-9+/]{2,90000}={0,2}"$/
const PLAIN_SCALE_MAX = 1000

const DECODERS = new Map<Json | undefined, Decode>([
  [
    'org.apache.kafka.connect.data.Decimal',
    (text, schema) => decimal(text, valueAt(schema, ['parameters', 'scale'])),
  ],
  [
    'io.debezium.data.VariableScaleDecimal',
    (text) => decimal(fieldText(text, 'value'), fieldText(text, 'scale')),
  ],
  ['org.apache.kafka.connect.data.Date', date],
  ['io.debezium.time.Date', date],
  ['org.apache.kafka.connect.data.Time', timeOfDay(3)],
  ['io.debezium.time.Time', timeOfDay(3)],
  ['io.debezium.time.MicroTime', timeOfDay(6)],
  ['io.debezium.time.NanoTime', timeOfDay(9)],
  ['org.apache.kafka.connect.data.Timestamp', timestamp('ms', 6)],
  ['io.debezium.time.Timestamp', timestamp('ms', 6)],
  ['io.debezium.time.MicroTimestamp', timestamp('us', 6)],
  ['io.debezium.time.NanoTimestamp', timestamp('ns', 9)],
  ['io.debezium.time.ZonedTimestamp', zonedTimestamp],
  ['io.debezium.data.Json', embeddedJson],
])

/** The fields of a struct, which all items of an array share. */
const byName = new WeakMap<Json[], Map<Json | undefined, Json>>()

export function isWrapped(value: Json | undefined): value is JsonObject {
  if (!isObject(value) || !Object.hasOwn(value, 'schema') || !Object.hasOwn(value, 'payload')) return false
  const isSchema = value.schema === null || typeof valueAt(value, ['schema', 'type']) === 'string'
  return isSchema && Object.keys(value).length === 2
}

/** The text of a wrapper's payload, with its typed values decoded. */
export function unwrap(text: string, wrapper: JsonObject): string {
  return decode(fieldText(text, 'payload') as string, wrapper.schema)
}

function decode(text: string, schema: Json | undefined): string {
  if (text === 'null' || !isObject(schema)) return text
  const decoder = DECODERS.get(fieldOf(schema, 'name'))
  if (decoder) return decoder(text, schema) ?? text
  const { fields, items } = schema
  if (text.startsWith('{') && Array.isArray(fields)) {
    const schemas = byName.get(fields) ?? new Map(fields.map((field) => [valueAt(field, ['field']), field]))
    byName.set(fields, schemas)
    return mapFields(text, (name, valueText) => decode(valueText, schemas.get(name)))
  }
  if (text.startsWith('[') && isObject(items) && (items.name || items.fields || items.items)) {
    return `[${itemTexts(text)
      .map((item) => decode(item, items))
      .join(',')}]`
  }
  return text
}

/** The digits come as a big-endian two's complement, in base64. */
function decimal(text: string | undefined, scaleSetting: Json | undefined): string | undefined {
  const scale = Number(scaleSetting)
  if (text === undefined || !BASE64.test(text) || !Number.isSafeInteger(scale)) return undefined
  const bytes = Buffer.from(text.slice(1, -1), 'base64')
  const unscaled = BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`))
  if (scale === 0) return String(unscaled)
  if (scale < 0 || scale > PLAIN_SCALE_MAX) return `${unscaled}e${-scale}`
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0')
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

function date(days: string): string | undefined {
  return INTEGER.test(days)
    ? quoted(instantFromEpoch(String(BigInt(days) * 86_400n), 's')?.slice(0, 10))
    : undefined
}

/** MySQL's TIME is a duration: it can be negative, or longer than a day. */
function timeOfDay(fractionDigits: number): Decode {
  return (text) => {
    if (!INTEGER.test(text)) return undefined
    const digits = text.replace('-', '').padStart(fractionDigits + 1, '0')
    const seconds = Number(digits.slice(0, -fractionDigits))
    const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60]
    const clock = parts.map((part) => String(Math.floor(part)).padStart(2, '0')).join(':')
    const fraction = digits.slice(-fractionDigits).replace(/0+$/, '')
    return `"${text.startsWith('-') ? '-' : ''}${clock}${fraction && `.${fraction}`}"`
  }
}

function timestamp(unit: EpochUnit, fractionDigits: number): Decode {
  return (text) => quoted(instantFromEpoch(text, unit, fractionDigits))
}

function zonedTimestamp(text: string): string | undefined {
  return quoted(normalizeInstant(text.slice(1, -1), /\.\d{7}/.test(text) ? 9 : 6))
}

function embeddedJson(text: string): string | undefined {
  if (!text.startsWith('"')) return undefined
  try {
    const inner: string = JSON.parse(text)
    JSON.parse(inner)
    return compact(inner)
  } catch {
    return undefined
  }
}

function quoted(text: string | undefined): string | undefined {
  return text && `"${text}"`
}

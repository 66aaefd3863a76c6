import { ExactNumber, isNumber, numberFrom } from './exact-number.ts'
import { isTooDeep, stringEnd } from './json-text.ts'

export type Json = null | boolean | number | ExactNumber | string | Json[] | JsonObject
export interface JsonObject {
  [field: string]: Json
}

/** The way to a value: names select fields, numbers select items. */
export type Path = readonly (string | number)[]

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isNumber(value)
}

/** Reads own fields only, so that `constructor` and `__proto__` are plain data. */
export function fieldOf(record: JsonObject, name: string): Json | undefined {
  return Object.hasOwn(record, name) ? record[name] : undefined
}

/** Sets an own field, also one named `__proto__`. */
export function setField(record: JsonObject, name: string, value: Json): void {
  Object.defineProperty(record, name, { value, enumerable: true, writable: true, configurable: true })
}

/** The value at `path`, or undefined where the path leads nowhere. */
export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  let value = root
  for (const step of path) {
    if (typeof step === 'number') value = Array.isArray(value) ? value[step] : undefined
    else value = isObject(value) ? fieldOf(value, step) : undefined
  }
  return value
}

/**
 * Matches wherever a number could be too long, large or small for a double; also inside strings.
 * Spelt out, the repetition runs five times as fast as `{15}`.
 */
export const MAY_ROUND = new RegExp(`\\d(?:${'[\\d.]'.repeat(15)}|[eE][+-]?\\d\\d\\d)`)

export function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}

/** Like `JSON.parse`, but a number that would be rounded becomes an `ExactNumber`. */
export function parseJson(text: string): Json {
  const value: Json = JSON.parse(text)
  return MAY_ROUND.test(text) ? withExactNumbers(text, value) : value
}

/**
 * Parses valid JSON a second time with its long numbers quoted. Both trees have one shape, so a place
 * that holds a number in the first and a string in the second holds the digits of a long number.
 */
function withExactNumbers(text: string, rounded: Json): Json {
  const token = /"|-?\d[\d.eE+-]*/g
  let quoted = ''
  let copied = 0
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (match[0] === '"') token.lastIndex = stringEnd(text, match.index)
    else if (MAY_ROUND.test(match[0])) {
      quoted += `${text.slice(copied, match.index)}"${match[0]}"`
      copied = token.lastIndex
    }
  }
  if (copied === 0) return rounded
  const root: Json[] = [rounded]
  const pairs: [Json, Json][] = [[root, [JSON.parse(quoted + text.slice(copied))]]]
  for (let pair = pairs.pop(); pair; pair = pairs.pop()) {
    const [target, source] = pair as [JsonObject, JsonObject]
    for (const [name, value] of Object.entries(target)) {
      const twin = source[name] as Json
      if (typeof value === 'number' && typeof twin === 'string') setField(target, name, numberFrom(twin))
      else if (typeof value === 'object' && value !== null) pairs.push([value, twin])
    }
  }
  return root[0] as Json
}

/** Like `JSON.stringify`, but writes an `ExactNumber` or a bigint as a bare number. */
export function stringifyJson(value: unknown): string {
  const { quoted } = ExactNumber
  try {
    const text = JSON.stringify(value) ?? 'null'
    if (ExactNumber.quoted === quoted) return text
  } catch {
    // It refuses a bigint. Any other fault comes again below.
  }
  return stringifyExactly(value)
}

function stringifyExactly(value: unknown): string {
  if (typeof value === 'bigint' || value instanceof ExactNumber) return value.toString()
  if (typeof value !== 'object' || value === null) return JSON.stringify(value) ?? 'null'
  if ('toJSON' in value && typeof value.toJSON === 'function') return stringifyExactly(value.toJSON())
  if (Array.isArray(value)) return `[${Array.from(value, stringifyExactly).join(',')}]`
  const fields = Object.entries(value).filter(([, field]) => field !== undefined)
  return `{${fields.map(([name, field]) => `${JSON.stringify(name)}:${stringifyExactly(field)}`).join(',')}}`
}

/** Any program may have written the text. What cannot be read as JSON is given as a string. */
export function jsonOrText(text: string | null): Json {
  try {
    return text === null || isTooDeep(text) ? text : parseJson(text)
  } catch {
    return text
  }
}

// A code is a string that stands for a JSON value in keys and indexes. It is a stored format.
//  - Two values have the same code exactly if they are equal: 1 is 1.0 but not "1", and field order is ignored.
//  - Codes sort as their values do: null, numbers, text (by code point), objects, arrays, false, true.
//  - No code begins another, so codes written one after another sort field by field.
//  - A code holds no NUL and nothing from the surrogates up, so every database sorts it as JavaScript does.

import {
  formatDecimal,
  isNumber,
  type JsonNumber,
  numberFrom,
  POINT_MAX,
  parseDecimal,
} from './exact-number.ts'
import { type Json, type JsonObject, setField } from './json.ts'

/** Ends every code, and appears nowhere else in the code of a number or a text. */
export const CODE_END = '\x01'

/** Sorts after the first character of every code: `prefix + CODE_TOP` bounds all codes after `prefix`. */
export const CODE_TOP = '~'

const NULL = '0'
const NEGATIVE = '1'
const ZERO = '2'
const BELOW_ONE = '3'
/** `A` to `Z` begin the numbers with 1 to 26 digits before the point. */
const BEFORE_A = 0x40
const WHOLE_DIGITS_MAX = 26
const HUGE = '^'
const TEXT = 'a'
const OBJECT = 'b'
const ARRAY = 'c'
const FALSE = 'd'
const TRUE = 'e'

/** The codes of all numbers, and of all texts, lie at or after `from` and before `to`. */
export const NUMBER_CODES = { from: NEGATIVE, to: TEXT } as const
export const TEXT_CODES = { from: TEXT, to: OBJECT } as const

const POINT_WIDTH = 16
const LOW_ESCAPE = '\x02'
const HIGH_ESCAPE = '\ud7ff'
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to escape
const NEEDS_ESCAPE = /[\0-\x02\ud7ff-\u{10ffff}]/gu
// biome-ignore lint/suspicious/noControlCharactersInRegex: the escapes begin with one
const ESCAPED = /\x02(.)|\ud7ff(.{6})/g

export function encode(value: Json): string {
  if (typeof value === 'string') return TEXT + escapeText(value) + CODE_END
  if (isNumber(value)) return numberCode(value) + CODE_END
  if (value === null) return NULL + CODE_END
  if (typeof value === 'boolean') return (value ? TRUE : FALSE) + CODE_END
  if (Array.isArray(value)) return ARRAY + value.map(encode).join('') + CODE_END
  const fields = Object.entries(value).map(([name, field]) => encode(name) + encode(field))
  return OBJECT + fields.sort().join('') + CODE_END
}

/** As `encode`, for the digits of a whole number above 0 and below 2 ** 53. */
export function wholeNumberCode(digits: string): string {
  return wholeTag(digits.length) + digits + CODE_END
}

/** The values behind codes written one after another. */
export function decodeAll(codes: string): Json[] {
  const open: { tag: string; items: Json[] }[] = []
  let items: Json[] = []
  for (let at = 0; at < codes.length; ) {
    const tag = codes.charAt(at++)
    if (tag === ARRAY || tag === OBJECT) {
      open.push({ tag, items })
      items = []
    } else if (tag === CODE_END) {
      const outer = open.pop()
      if (!outer) throw new Error('A code ends that never began')
      outer.items.push(outer.tag === ARRAY ? items : objectFromPairs(items))
      items = outer.items
    } else {
      const end = codes.indexOf(CODE_END, at)
      if (end === -1) throw new Error('A code has no end')
      items.push(decodeScalar(tag, codes.slice(at, end)))
      at = end + 1
    }
  }
  return items
}

/** Builds an object from a list of name, value, name, value. */
export function objectFromPairs(pairs: readonly Json[]): JsonObject {
  const object: JsonObject = {}
  for (let at = 0; at < pairs.length; at += 2) setField(object, pairs[at] as string, pairs[at + 1] as Json)
  return object
}

function escapeText(text: string): string {
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at)
    if (unit <= 2 || unit >= 0xd7ff) return text.replace(NEEDS_ESCAPE, escapeCharacter)
  }
  return text
}

function escapeCharacter(character: string): string {
  const point = character.codePointAt(0) as number
  return point <= 2 ? LOW_ESCAPE + point : HIGH_ESCAPE + point.toString(16).padStart(6, '0')
}

function numberCode(value: JsonNumber): string {
  const text = String(value)
  if (Number.isSafeInteger(value) && (value as number) > 0) return wholeTag(text.length) + text
  const { negative, digits, point } = parseDecimal(text)
  if (digits === '') return ZERO
  // The closing colon sorts after every digit, which puts -1.23 before -1.2.
  if (negative) return `${NEGATIVE}${complement(pointCode(point) + digits)}:`
  if (point < 1) return BELOW_ONE + pointCode(point) + digits
  if (point > WHOLE_DIGITS_MAX) return HUGE + pointCode(point) + digits
  return wholeTag(point) + digits.padEnd(point, '0')
}

function wholeTag(wholeDigits: number): string {
  return String.fromCharCode(BEFORE_A + wholeDigits)
}

function pointCode(point: number): string {
  return String(point + POINT_MAX).padStart(POINT_WIDTH, '0')
}

function complement(digits: string): string {
  return digits.replace(/\d/g, (digit) => String(9 - Number(digit)))
}

function decodeScalar(tag: string, body: string): Json {
  switch (tag) {
    case TEXT:
      return body.replace(ESCAPED, (_, low, high) => String.fromCodePoint(Number.parseInt(low ?? high, 16)))
    case NULL:
      return null
    case FALSE:
    case TRUE:
      return tag === TRUE
    case ZERO:
      return 0
    case NEGATIVE:
      return decodeScaled(complement(body.slice(0, -1)), true)
    case BELOW_ONE:
    case HUGE:
      return decodeScaled(body, false)
    default: {
      const point = tag.charCodeAt(0) - BEFORE_A
      return body.length === point && point < 16 ? Number(body) : numberFrom(`0.${body}e${point}`)
    }
  }
}

function decodeScaled(body: string, negative: boolean): JsonNumber {
  const point = Number(body.slice(0, POINT_WIDTH)) - POINT_MAX
  return numberFrom(formatDecimal({ negative, digits: body.slice(POINT_WIDTH), point }))
}

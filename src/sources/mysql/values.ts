// The JSON text of values. Both the snapshot and the log go through these, which is what keeps them equal.

import { SocketAddress } from 'node:net'
import { formatDecimal, parseDecimal } from '../../model/exact-number.ts'
import { compact, stringEnd } from '../../model/json-text.ts'

const FLOAT_DIGITS_MAX = 9
const IN_EVERY_MONTH = /^.{5}(?!00)..-(?!00|29|3)/
const MONTH_DAYS = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]

export function doubleText(value: number): string {
  return Number.isFinite(value) ? String(value) : `"${value}"`
}

/** The fewest digits that give this 32-bit number back. */
export function floatText(value: number): string {
  for (let digits = 1; digits <= FLOAT_DIGITS_MAX; digits++) {
    const short = Number(value.toPrecision(digits))
    if (Math.fround(short) === value) return doubleText(short)
  }
  return doubleText(value)
}

function isOnCalendar(date: string): boolean {
  if (IN_EVERY_MONTH.test(date)) return true
  const year = Number(date.slice(0, 4))
  const month = Number(date.slice(5, 7))
  const day = Number(date.slice(8, 10))
  const isLeapDay = month === 2 && day === 29 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0)
  return isLeapDay || (day >= 1 && day <= (MONTH_DAYS[month] ?? 0))
}

/** @param isKey A day that no calendar has is null, except in a key, where it would then stand for several rows. */
export function dateText(date: string, isKey: boolean): string {
  return isKey || isOnCalendar(date) ? `"${date}"` : 'null'
}

/** @param printed As the server prints it: `2026-03-04 09:30:00`, with up to six more digits. */
export function instantText(printed: string, isKey: boolean): string {
  if (!isKey && !isOnCalendar(printed)) return 'null'
  return `"${printed.slice(0, 10)}T${printed.slice(11, 19)}.${printed.slice(20).padEnd(6, '0')}Z"`
}

export function binaryText(bytes: Buffer): string {
  return `"${bytes.toString('base64')}"`
}

export function inet6Text(hex: string): string {
  const address = hex.replace(/.{4}(?!$)/g, '$&:')
  return `"${new SocketAddress({ address, family: 'ipv6' }).address}"`
}

/** MariaDB keeps the text that it was given, and lets through some that is not JSON. That stays text. */
export function storedJsonText(text: string): string {
  try {
    JSON.parse(text)
    return compact(text)
  } catch {
    return JSON.stringify(text)
  }
}

export function jsonNumberText(number: string): string {
  return formatDecimal(parseDecimal(number))
}

/** MySQL prints its JSON from a binary form. This spells numbers and strings as they are spelt from that form. */
export function printedJsonText(text: string): string {
  const token = /"|-?\d[\d.eE+-]*| /g
  let result = ''
  let copied = 0
  for (let match = token.exec(text); match; match = token.exec(text)) {
    result += text.slice(copied, match.index)
    if (match[0] === '"') {
      token.lastIndex = stringEnd(text, match.index)
      const string = text.slice(match.index, token.lastIndex)
      result += string.includes('\\') ? JSON.stringify(JSON.parse(string)) : string
    } else if (match[0] !== ' ') result += jsonNumberText(match[0])
    copied = token.lastIndex
  }
  return result + text.slice(copied)
}

/** Makes a function that writes an object from those of a row's values which stand at these places. */
export function objectWriter(
  fields: readonly { name: string; at: number }[],
): (values: readonly string[]) => string {
  const places = fields.map(({ at }) => at)
  const pieces = fields.flatMap(({ name }, index) => [`${index ? ',' : '{'}${JSON.stringify(name)}:`, ''])
  pieces.push(fields.length > 0 ? '}' : '{}')
  return (values) => {
    for (let index = 0; index < places.length; index++)
      pieces[2 * index + 1] = values[places[index] as number] as string
    // Concatenating would keep every piece alive until the commit, for the garbage collector to copy.
    return pieces.join('')
  }
}

// Unica describes a date by a pattern of Java's.

import { escapePattern } from '../../model/escape-pattern.ts'

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec']
const MONTH_NAME =
  'jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?'
const PIECE = /'((?:[^']|'')*)'|([A-Za-z])\2*|./gs
const NUMERIC = /^(?:[yYudHhmsS]+|MM?)$/
/** A year of two digits from this one on is in the 20th century. */
const PIVOT_YEAR = 50

/** Gives ISO 8601, which may name a day that does not exist. Undefined if the text is written otherwise. */
export type DateReader = (text: string) => string | undefined

/** The reader, or else why the pattern is of no use. */
export function dateReaderOf(pattern: string): DateReader | string {
  const parts: string[] = []
  let source = ''
  const pieces = [...pattern.matchAll(PIECE)]
  for (const [index, [piece, quoted, letter]] of pieces.entries()) {
    if (letter === undefined) {
      const literal = quoted === undefined ? piece : quoted.replaceAll("''", "'") || "'"
      source += escapePattern(literal)
      continue
    }
    const isPacked = [pieces[index - 1], pieces[index + 1]].some((other) => NUMERIC.test(other?.[0] ?? ''))
    const [part, expression] = partOf(letter, piece.length, isPacked) ?? []
    if (!part) return `has "${piece}", which stands for nothing`
    if (parts.includes(part)) return `has the ${part} twice`
    parts.push(part)
    source += `(?<${part}>${expression})`
  }
  const missing = ['year', 'month', 'day'].find((part) => !parts.includes(part))
  if (missing) return `has no ${missing}`
  const expression = new RegExp(`^${source}$`, 'i')
  return (text) => {
    const groups = expression.exec(text)?.groups
    return groups && isoOf(groups)
  }
}

/** @param isPacked Whether it touches another number. Were a zero left out there, 1022026 would be the 10th, or the 1st. */
function partOf(
  letter: string,
  count: number,
  isPacked: boolean,
): [part: string, expression: string] | undefined {
  const digits = isPacked && count > 1 ? '\\d\\d' : '\\d\\d?'
  if ('yYu'.includes(letter)) return ['year', count === 2 ? '\\d\\d' : '\\d{4}']
  if ('XZ'.includes(letter)) return ['offset', 'Z|[+-]\\d\\d(?::?\\d\\d)?']
  const parts: Record<string, [string, string]> = {
    M: ['month', count > 2 ? MONTH_NAME : digits],
    d: ['day', digits],
    H: ['hour', digits],
    h: ['hour', digits],
    m: ['minute', digits],
    s: ['second', digits],
    S: ['fraction', '\\d{1,9}'],
    a: ['half', '[ap]m'],
    E: ['weekday', '[a-z]{3,9}'],
  }
  return parts[letter]
}

function isoOf(groups: Record<string, string | undefined>): string {
  const { year = '', month = '', day, hour = '0', minute, second, fraction = '0', half, offset = '' } = groups
  const century = year.length > 2 ? '' : Number(year) < PIVOT_YEAR ? '20' : '19'
  const monthNumber = /\d/.test(month) ? month : MONTHS.indexOf(month.slice(0, 3).toLowerCase()) + 1
  const hours = half && Number(hour) <= 12 ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : hour
  const time = [hours, minute, second].map(twoDigits).join(':')
  return `${century}${year}-${twoDigits(monthNumber)}-${twoDigits(day)}T${time}.${fraction}${offset}`
}

function twoDigits(value: string | number = 0): string {
  return String(value).padStart(2, '0')
}

import { isNumber, type JsonNumber } from '../../model/exact-number.ts'
import { type Json, stringifyJson } from '../../model/json.ts'
import { MillraceError } from '../../model/problem.ts'
import { suggest } from '../../model/suggest.ts'
import { type Cell, integerCell } from '../records/cells.ts'

const SQL_LENGTH_MAX = 100_000

/** By name, without the `:`, `@` or `$`. */
export type Parameters = ReadonlyMap<string, Json | Uint8Array>

/** As SQLite splits a statement, as far as it matters here. What is left open runs to the end. */
const TOKEN =
  /(?<blank>[ \t\n\f\r]+|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$))|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?|(?<parameter>\?\d*|[:@$#][\w$\x80-\uffff]+)|[\w$\x80-\uffff]+|[\s\S]/g

/** The one query in `sql`, without the comments and semicolons around it. Throws a `MillraceError`. */
export function soleQuery(sql: string): string {
  if (sql.length > SQL_LENGTH_MAX) {
    const cause = `the query is longer than ${SQL_LENGTH_MAX} characters.`
    throw new MillraceError('too-large', {
      code: 'sql-too-long',
      cause,
      fix: 'Give long values as parameters.',
    })
  }
  if (sql.includes('\0')) throw refusal('bad-sql', 'the query has the character NUL.', 'Take it out.')
  const tokens = [...sql.matchAll(TOKEN)].filter(({ groups }) => groups?.blank === undefined)
  while (tokens.at(-1)?.[0] === ';') tokens.pop()
  const [first, last] = [tokens[0], tokens.at(-1)]
  if (!first || !last || !/^(select|with|values)$/i.test(first[0])) throw notAQuery()
  if (tokens.some(([text]) => text === ';'))
    throw refusal('bad-sql', 'there is more than one statement.', 'Send one query at a time.')
  return sql.slice(first.index, last.index + last[0].length)
}

/** Numbers the parameters, as the driver would take one that has no value for null. Throws a `MillraceError`. */
export function bind(query: string, parameters: Parameters): { sql: string; values: Cell[] } {
  const values: Cell[] = []
  const placeholders = new Map<string, string>()
  const sql = query.replace(TOKEN, (token, _blank, parameter?: string) => {
    if (parameter === undefined) return token
    if (token.startsWith('?'))
      throw refusal('bad-parameter', `the parameter ${token} has no name.`, 'Write it as :name.')
    const name = token.slice(1)
    if (!placeholders.has(name)) placeholders.set(name, placeholderFor(cellNamed(name, parameters), values))
    return placeholders.get(name) as string
  })
  const unused = [...parameters.keys()].find((name) => !placeholders.has(name))
  if (unused === undefined) return { sql, values }
  const cause = `the query has no parameter ${JSON.stringify(unused.slice(0, 100))}.`
  throw refusal('bad-parameter', cause, 'Use it in the query, after a colon, or leave it out.')
}

export function notAQuery(): MillraceError {
  return refusal('read-only', 'only queries can be run.', 'Write one SELECT, perhaps after WITH.')
}

/** The driver would bind a tiny float as the integer 0, so that goes as text and is made a number again. */
function placeholderFor(cell: Cell, values: Cell[]): string {
  const isTiny = typeof cell === 'number' && Math.abs(cell) < Number.EPSILON
  const number = values.push(isTiny ? String(cell) : cell)
  return isTiny ? `(?${number} + 0.0)` : `?${number}`
}

function cellNamed(name: string, parameters: Parameters): Cell {
  const value = parameters.get(name)
  if (value === undefined) {
    const fix = parameters.size > 0 ? suggest(name, parameters.keys()) : 'Give it one.'
    throw refusal('bad-parameter', `the parameter "${name}" has no value.`, fix)
  }
  if (typeof value === 'string' && value.includes('\0'))
    throw refusal('bad-parameter', `the parameter "${name}" has the character NUL.`, 'Take it out.')
  if (value === null || typeof value === 'string' || value instanceof Uint8Array) return value
  if (typeof value === 'boolean') return value ? 1n : 0n
  return isNumber(value) ? numberCell(value) : stringifyJson(value)
}

/** As a field of the type `number` holds it: its digits, if SQLite would round it. */
function numberCell(number: JsonNumber): Cell {
  return integerCell(number, 64) ?? (typeof number === 'number' ? number : number.text)
}

function refusal(code: string, cause: string, fix: string): MillraceError {
  return new MillraceError('usage', { code, cause, fix })
}

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { MillraceError } from '../../model/problem.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { connect } from '../../storage/sqlite/driver.ts'
import { Table } from '../catalog/table.ts'
import { ownedBy } from '../records/fields.ts'
import { Condition } from './filter/condition.ts'
import { FUNCTIONS } from './filter/functions.ts'
import { parseFilter } from './filter/parse.ts'
import { bind, soleQuery } from './statement.ts'

/** Undefined for a refusal. Any other error fails the test. */
function unlessRefused<Result>(work: () => Result): Result | undefined {
  try {
    return work()
  } catch (error) {
    if (error instanceof MillraceError) return undefined
    throw error
  }
}

function joined(parts: fc.Arbitrary<string>, maxLength: number): fc.Arbitrary<string> {
  return fc.array(parts, { maxLength }).map((list) => list.join(''))
}

const SIGNS = [...`'"\`[];:@$?#-/*\\ \n\r(),.xé`, '--', '/*', '*/', ':a', "''", '\ufeff']
const noise = joined(fc.constantFrom(...SIGNS), 5)

test('a query ends, and has its parameters, where SQLite says so', () => {
  const connection = connect(':memory:')
  const item = fc.oneof(
    fc.constantFrom(':a', '@a', '$a', '1'),
    noise.map((text) => `'${text}'`),
    fc
      .tuple(fc.constantFrom('""', '``', '[]'), noise)
      .map(([[open, close], text]) => `:a ${open}${text}${close}`),
    noise.map((text) => `:a/*${text}*/`),
    noise.map((text) => `:a--${text}\n`),
  )
  const query = fc
    .tuple(fc.array(item, { maxLength: 3 }), fc.oneof(fc.constant(''), noise))
    .map(([items, end]) => `SELECT ${[':a', ...items].join(',')}${end}`)
  const options = { returnArrays: true, allowUnknownNamedParameters: true }
  const rowsBySqlite = (sql: string): unknown => {
    try {
      return connection.prepare(sql, options).all({ ':a': 'value', '@a': 'value', $a: 'value' })
    } catch {
      return undefined
    }
  }
  const endsEarly = (sql: string): boolean => connection.prepare(sql).expandedSQL.endsWith(';')
  let compared = 0
  const property = fc.property(query, (text) => {
    const bound = unlessRefused(() => bind(soleQuery(text), new Map([['a', 'value']])))
    const theirs = rowsBySqlite(text)
    // As in Tcl, SQLite takes `:a(x)` and `:a::x` for one name. Here they are errors of syntax.
    if (!theirs || /[:@$]a(\(|::)/.test(text)) return
    if (bound) {
      const statement = connection.prepare(bound.sql, options)
      expect([endsEarly(bound.sql), statement.all(...bound.values)]).toEqual([false, theirs])
      compared++
    } else {
      // Left to itself, SQLite ignores a second statement, and takes a parameter without a value for null.
      expect(endsEarly(text) || JSON.stringify(theirs).includes('null')).toBe(true)
    }
  })
  fc.assert(property, fuzzing(1500))
  expect(compared).toBeGreaterThan(500)
})

test('a filter is refused, or becomes SQL that SQLite runs', () => {
  const fields = ownedBy('user', [
    { name: 'n', type: 'integer' },
    { name: 'price', type: 'money' },
    { name: 'at', type: 'timestamp' },
    { name: 'é', type: 'json' },
  ])
  const table = new Table(1, 't', { fields, steps: [], retention: 'forever' })
  const connection = connect(':memory:')
  connection.exec(`CREATE TABLE t (n, price, at, é); INSERT INTO t VALUES (1, '0.5', '2026', '{"a":[1]}')`)
  const operator = fc.constantFrom(...'|| && | & == != < >= + - * / % = <> AND or'.split(' '))
  const { sound } = fc.letrec<{ sound: string }>((tie) => ({
    sound: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('n', 'PRICE', 'at', 'é.a[0]', 'é[99999999999999999999].é', 'null', 'true'),
      fc.constantFrom('0', '.5', '1.', '1e999', '1e-999', '1e-300', `0x${'f'.repeat(20)}`, '9'.repeat(30)),
      fc.constantFrom('"a\\n"', "'['", '"2026-01-01"', '""'),
      fc.tuple(tie('sound'), operator, tie('sound')).map((parts) => parts.join(' ')),
      fc.tuple(fc.constantFrom(...'!-+~'), tie('sound')).map((parts) => parts.join('')),
      tie('sound')
        .map((inner) => `(${inner}) IS NOT NULL`)
        .map((test) => `(${test})`),
      fc
        .tuple(fc.constantFrom(...FUNCTIONS), fc.array(tie('sound'), { minLength: 3, maxLength: 3 }))
        .map(([[name, { length }], operands]) => `${name}(${operands.slice(0, length)})`),
    ),
  }))
  const run = (text: string): unknown => {
    const condition = new Condition(parseFilter(text), table)
    const { sql, values } = bind(
      soleQuery(`SELECT count(*) FROM t WHERE ${condition.sql}`),
      condition.parameters,
    )
    const statement = connection.prepare(sql)
    // abs() of the lowest integer fails, as a query may for any of its values.
    return /abs\(/.test(sql) ? statement.columns() : statement.all(...values)
  }
  const property = fc.property(
    sound,
    fc.nat(),
    fc.nat(2),
    fc.oneof(noise, fc.string({ unit: 'binary' })),
    (text, place, cut, other) => {
      expect(run(text)).toHaveLength(1)
      const at = place % (text.length + 1)
      unlessRefused(() => run(text.slice(0, at) + other + text.slice(at + cut)))
    },
  )
  fc.assert(property, fuzzing(600))
})

test.each([
  ['(', ')'],
  ['!', ''],
  ['abs(', ')'],
  ['strcmp(1,', ')'],
  ['1+', ''],
  ["'\\", ''],
])('a filter that repeats %s is refused before it is too deep for SQLite', (before, after) => {
  const table = new Table(1, 't', { fields: [], steps: [], retention: 'forever' })
  const connection = connect(':memory:')
  const outcomes = [8, 99, 899, 1500, 8000].map((count) =>
    unlessRefused(() => {
      const condition = new Condition(parseFilter(`${before.repeat(count)}1${after.repeat(count)}`), table)
      return connection.prepare(bind(`SELECT ${condition.sql}`, condition.parameters).sql)
    }),
  )
  expect(outcomes.at(-1)).toBeUndefined()
})

import { doubleQuote } from '../../../model/double-quote.ts'
import { ExactNumber } from '../../../model/exact-number.ts'
import { normalizeInstant } from '../../../model/instant.ts'
import type { Json } from '../../../model/json.ts'
import { unreachable } from '../../../model/problem.ts'
import { suggest } from '../../../model/suggest.ts'
import type { Table } from '../../catalog/table.ts'
import { unknownField } from '../../catalog/topics.ts'
import type { Field } from '../../records/fields.ts'
import type { Parameters } from '../statement.ts'
import { FUNCTIONS } from './functions.ts'
import { badFilter, type Expression } from './parse.ts'

/** Some functions repeat their operands, so that nesting them multiplies the SQL. */
const SQL_LENGTH_MAX = 2 ** 15
/** SQLite's own bound is 1,000. */
const DEPTH_MAX = 900

const OPERATORS: Readonly<Record<string, string>> = { '&&': 'AND', '||': 'OR', '!': 'NOT' }
const EQUALITIES = ['==', '!=']
const COMPARISONS = [...EQUALITIES, '<', '<=', '>', '>=']

type Binary = Extract<Expression, { kind: 'binary' }>

/** A filter as SQL. None of the user's text is in that: names are the table's own, and values are parameters. */
export class Condition {
  readonly sql: string
  readonly #table: Table
  readonly #parameters = new Map<string, Json>()
  #depth = 0

  /** Throws a `MillraceError`. */
  constructor(filter: Expression, table: Table) {
    this.#table = table
    this.sql = this.#sqlOf(filter)
  }

  get parameters(): Parameters {
    return this.#parameters
  }

  #sqlOf(expression: Expression): string {
    const sql = ++this.#depth > DEPTH_MAX ? undefined : this.#translate(expression)
    this.#depth--
    if (sql === undefined || sql.length > SQL_LENGTH_MAX)
      throw badFilter('it is too complex.', 'Simplify it.')
    return sql
  }

  #translate(expression: Expression): string {
    switch (expression.kind) {
      case 'constant': {
        const { value, isFloat } = expression
        // `7 / 2.0` is 3.5, as in C.
        return isFloat && Number.isInteger(value) ? `(${this.#bind(value)} + 0.0)` : this.#bind(value)
      }
      case 'field': {
        const column = doubleQuote(this.#field(expression.name).name)
        if (expression.path === '') return column
        return `iif(json_valid(${column}), ${column} ->> ${this.#bind(`$${expression.path}`)}, NULL)`
      }
      case 'unary':
        return `(${OPERATORS[expression.operator] ?? expression.operator} ${this.#sqlOf(expression.operand)})`
      case 'binary':
        return this.#binary(expression)
      case 'call':
        return this.#call(expression.name, expression.operands)
      default:
        return unreachable(expression)
    }
  }

  #binary({ operator, left, right }: Binary): string {
    if (!COMPARISONS.includes(operator))
      return `(${this.#sqlOf(left)} ${OPERATORS[operator] ?? operator} ${this.#sqlOf(right)})`
    const isEquality = EQUALITIES.includes(operator)
    const testsNull =
      isEquality && [left, right].some((side) => side.kind === 'constant' && side.value === null)
    const word = testsNull ? (operator === '==' ? 'IS' : 'IS NOT') : operator
    return `(${this.#compared(left, right, isEquality)} ${word} ${this.#compared(right, left, isEquality)})`
  }

  #compared(side: Expression, other: Expression, isEquality: boolean): string {
    if (side.kind === 'constant' && typeof side.value === 'string' && this.#typeOf(other) === 'timestamp')
      return this.#bind(normalizeInstant(side.value, 3) ?? side.value)
    // A long decimal is held as its digits, which are equal only to the same digits, but have no place among numbers.
    const mayBeDigits =
      (side.kind === 'constant' && side.value instanceof ExactNumber) ||
      ['number', 'money'].includes(this.#typeOf(side) ?? '')
    return mayBeDigits && !isEquality ? `(${this.#sqlOf(side)} + 0)` : this.#sqlOf(side)
  }

  #call(name: string, operands: readonly Expression[]): string {
    const template = FUNCTIONS.get(name)
    if (!template) throw badFilter(`there is no function ${name}().`, suggest(name, FUNCTIONS.keys()))
    if (template.length !== operands.length)
      throw badFilter(`${name}() is given ${operands.length} values.`, `Give it ${template.length}.`)
    return template(...operands.map((operand) => this.#sqlOf(operand)))
  }

  #typeOf(expression: Expression): string | undefined {
    return expression.kind === 'field' && expression.path === ''
      ? this.#field(expression.name).type
      : undefined
  }

  #field(name: string): Field {
    const field = this.#table.field(name)
    if (!field) throw unknownField(this.#table, name)
    return field
  }

  #bind(value: Json): string {
    const name = `value${this.#parameters.size + 1}`
    this.#parameters.set(name, value)
    return `:${name}`
  }
}

// FairCom's table filters: expressions as in C, such as `qty > 3 && name == "x"`.

import { numberFrom } from '../../../model/exact-number.ts'
import type { Json } from '../../../model/json.ts'
import { MillraceError } from '../../../model/problem.ts'

const FILTER_LENGTH_MAX = 16_384
const DEPTH_MAX = 100

/** From the loosest to the tightest. */
const LEVELS = [
  ['||'],
  ['&&'],
  ['|'],
  ['&'],
  ['==', '!='],
  ['<', '<=', '>', '>='],
  ['+', '-'],
  ['*', '/', '%'],
]

const TOKEN =
  /(?<number>0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|(?<name>[\p{L}_][\p{L}\p{N}_]*(?:\.[\p{L}_][\p{L}\p{N}_]*|\[\d+\])*)|(?<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|[=!<>]=|<>|&&|\|\||\S/gsu

/** SQL's spellings. Its NOT is left out, as that binds more loosely than `!`. */
const SYNONYMS = new Map(Object.entries({ '=': '==', '<>': '!=', and: '&&', or: '||' }))

const ESCAPES: Readonly<Record<string, string>> = {
  n: '\n',
  r: '\r',
  t: '\t',
  '\\': '\\',
  '"': '"',
  "'": "'",
}

export type Expression =
  | { readonly kind: 'constant'; readonly value: Json; readonly isFloat?: boolean }
  /** `path` leads into the field's JSON, as `.axes[0]` does. */
  | { readonly kind: 'field'; readonly name: string; readonly path: string }
  | { readonly kind: 'unary'; readonly operator: string; readonly operand: Expression }
  | {
      readonly kind: 'binary'
      readonly operator: string
      readonly left: Expression
      readonly right: Expression
    }
  | { readonly kind: 'call'; readonly name: string; readonly operands: readonly Expression[] }

const NULL: Expression = { kind: 'constant', value: null }

/** Throws a `MillraceError`. */
export function parseFilter(text: string): Expression {
  if (text.length > FILTER_LENGTH_MAX) throw badFilter(`it is longer than ${FILTER_LENGTH_MAX} characters.`)
  return new Parser(text).whole()
}

export function badFilter(
  reason: string,
  fix = 'Write it as in C, such as qty > 3 && name == "x".',
): MillraceError {
  return new MillraceError('usage', {
    code: 'bad-filter',
    cause: `the filter cannot be used: ${reason}`,
    fix,
  })
}

class Parser {
  readonly #tokens: readonly RegExpExecArray[]
  #at = 0
  #depth = 0

  constructor(text: string) {
    this.#tokens = [...text.matchAll(TOKEN)]
  }

  whole(): Expression {
    const expression = this.#binary(0)
    if (this.#at < this.#tokens.length) throw this.#expected('an operator')
    return expression
  }

  #binary(level: number): Expression {
    const operators = LEVELS[level]
    if (!operators) return this.#nullTest(this.#unary())
    let left = this.#binary(level + 1)
    for (let operator = this.#take(...operators); operator; operator = this.#take(...operators))
      left = { kind: 'binary', operator, left, right: this.#binary(level + 1) }
    return left
  }

  #nullTest(left: Expression): Expression {
    if (!this.#take('is')) return left
    const operator = this.#take('not') ? '!=' : '=='
    this.#require('null')
    return { kind: 'binary', operator, left, right: NULL }
  }

  #unary(): Expression {
    if (++this.#depth > DEPTH_MAX)
      throw badFilter(`it is nested more than ${DEPTH_MAX} deep.`, 'Simplify it.')
    const operator = this.#take('!', '-', '+', '~')
    const expression = operator ? prefixed(operator, this.#unary()) : this.#primary()
    this.#depth--
    return expression
  }

  #primary(): Expression {
    if (this.#take('(')) {
      const inner = this.#binary(0)
      this.#require(')')
      return inner
    }
    const word = this.#take('null', 'true', 'false')
    if (word) return { kind: 'constant', value: JSON.parse(word) }
    const { number, text, name } = this.#tokens[this.#at]?.groups ?? {}
    if ((number ?? text ?? name) === undefined) throw this.#expected('a field or a value')
    this.#at++
    if (number !== undefined) return numberIn(number)
    if (name === undefined) return { kind: 'constant', value: unquoted(text as string) }
    if (this.#take('(')) return { kind: 'call', name: name.toLowerCase(), operands: this.#operands() }
    const [field = ''] = name.split(/[.[]/, 1)
    return { kind: 'field', name: field, path: name.slice(field.length) }
  }

  #operands(): Expression[] {
    const operands = [this.#binary(0)]
    while (this.#take(',')) operands.push(this.#binary(0))
    this.#require(')')
    return operands
  }

  #take(...wanted: string[]): string | undefined {
    const written = this.#tokens[this.#at]?.[0].toLowerCase() ?? ''
    const token = SYNONYMS.get(written) ?? written
    if (!wanted.includes(token)) return undefined
    this.#at++
    return token
  }

  #require(wanted: string): void {
    if (!this.#take(wanted)) throw this.#expected(`"${wanted}"`)
  }

  #expected(what: string): MillraceError {
    const token = this.#tokens[this.#at]
    if (!token) return badFilter(`it ends where ${what} should follow.`)
    return badFilter(`at character ${token.index + 1}, ${what} should be where ${token[0].slice(0, 40)} is.`)
  }
}

/** The sign becomes part of a number, so that a long one keeps its digits. */
function prefixed(operator: string, operand: Expression): Expression {
  const isLong = operand.kind === 'constant' && typeof operand.value === 'object' && operand.value !== null
  if (operator !== '-' || !isLong) return { kind: 'unary', operator, operand }
  return { ...operand, value: numberFrom(`-${operand.value}`.replace('--', '')) }
}

function numberIn(text: string): Expression {
  if (/^0x/i.test(text)) return { kind: 'constant', value: numberFrom(String(BigInt(text))) }
  return { kind: 'constant', value: numberFrom(text), isFloat: /[.e]/i.test(text) }
}

function unquoted(text: string): string {
  return text.slice(1, -1).replace(/\\(.)/gs, (sequence, letter: string) => {
    const character = ESCAPES[letter]
    if (character === undefined) throw badFilter(`${sequence} is no escape.`, 'Write a backslash as \\\\.')
    return character
  })
}

import type { FuncKeywordDefinition } from 'ajv'
import { COMPARE, isOneOf } from '../../../filter/values.ts'
import { encode } from '../../../model/code.ts'
import { parseDecimal } from '../../../model/exact-number.ts'
import { type Json, stringifyJson } from '../../../model/json.ts'
import { shorten } from '../../../model/shorten.ts'
import { originalIn, originalOf } from './stand-ins.ts'

type Test = (value: Json) => boolean

const SHOWN_LENGTH_MAX = 200

/** In place of Ajv's own, which round long numbers, and find 19.99 no multiple of 0.01. */
export const EXACT_KEYWORDS: readonly FuncKeywordDefinition[] = [
  keyword('minimum', 'number', 'must be >= %', (limit) => (value) => COMPARE['>='](value, limit)),
  keyword('maximum', 'number', 'must be <= %', (limit) => (value) => COMPARE['<='](value, limit)),
  keyword('exclusiveMinimum', 'number', 'must be > %', (limit) => (value) => COMPARE['>'](value, limit)),
  keyword('exclusiveMaximum', 'number', 'must be < %', (limit) => (value) => COMPARE['<'](value, limit)),
  keyword('multipleOf', 'number', 'must be a multiple of %', isMultipleOf),
  keyword('const', undefined, 'must be %', (constant) => isOneOf([constant])),
  keyword('enum', undefined, 'must be one of %', (constants) => isOneOf(constants as Json[])),
  keyword(
    'uniqueItems',
    'array',
    'must not have equal items',
    (isOn) => (items) => !isOn || areUnique(items as Json[]),
  ),
]

function keyword(
  name: string,
  type: 'number' | 'array' | undefined,
  message: string,
  testFor: (argument: Json) => Test,
): FuncKeywordDefinition {
  return {
    keyword: name,
    ...(type && { type }),
    errors: false,
    error: {
      message: ({ parentSchema }) =>
        message.replace('%', () => shown(originalIn(parentSchema as object, name))),
    },
    compile(_, parentSchema) {
      const test = testFor(originalIn(parentSchema, name))
      return (value: Json, context) =>
        test(
          typeof value === 'number' && context?.parentData
            ? originalIn(context.parentData, context.parentDataProperty)
            : originalOf(value),
        )
    },
  }
}

function shown(value: Json): string {
  return shorten(stringifyJson(value), SHOWN_LENGTH_MAX)
}

function areUnique(items: readonly Json[]): boolean {
  return new Set(items.map(encode)).size === items.length
}

/** Digits are taken in pieces, as making one bigint of millions takes seconds. */
function isMultipleOf(factor: Json): Test {
  const unit = parseDecimal(String(factor))
  const divisor = BigInt(unit.digits)
  return (value) => {
    const { digits, point } = parseDecimal(String(value))
    const zeros = point - digits.length - (unit.point - unit.digits.length)
    if (digits === '' || zeros < 0) return digits === ''
    // More zeros than the divisor has factors of 2 or 5 change nothing.
    const scaled = digits + '0'.repeat(Math.min(zeros, 4 * unit.digits.length))
    let rest = 0n
    for (const [piece] of scaled.matchAll(/.{1,100}/g)) rest = BigInt(`${rest}${piece}`) % divisor
    return rest === 0n
  }
}

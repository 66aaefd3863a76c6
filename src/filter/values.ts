// How fields are read from records, and how their values compare.

import { encode } from '../model/code.ts'
import { isNumber } from '../model/exact-number.ts'
import { fieldOf, isObject, type Json, type Path } from '../model/json.ts'
import type { Comparison, Field } from './syntax.ts'

/** Undefined stands for a missing field. */
export type Value = Json | undefined
export type ValueTest = (value: Value) => boolean

/** The one value at `path`. */
export function read(root: Value, path: Path): Value {
  let value = root
  for (const step of path) value = stepInto(value, step)
  return value
}

/** Whether one of the values that `field` stands for passes the test. */
export function someValue(root: Value, field: Field, test: ValueTest): boolean {
  if (field.throughArrays) return someThroughArrays(root, field, 0, test)
  return someTaken(read(root, field.path), field.take, test)
}

function stepInto(value: Value, step: string | number): Value {
  if (isObject(value)) return fieldOf(value, String(step))
  return typeof step === 'number' && Array.isArray(value) ? value[step] : undefined
}

function someThroughArrays(value: Value, field: Field, depth: number, test: ValueTest): boolean {
  const step = field.path[depth]
  if (step === undefined) return someTaken(value, field.take, test)
  // The rest of the path, however long, leads nowhere.
  if (isScalar(value)) return someTaken(undefined, field.take, test)
  if (!Array.isArray(value)) return someThroughArrays(stepInto(value, step), field, depth + 1, test)
  if (value.some((item) => isObject(item) && someThroughArrays(item, field, depth, test))) return true
  // MongoDB's rules for a position: one that leads nowhere is not null, and an array found there counts whole.
  const item = stepInto(value, step)
  if (item === undefined) return false
  if (depth + 1 < field.path.length) return !isScalar(item) && someThroughArrays(item, field, depth + 1, test)
  return someTaken(item, field.take === 'value-and-items' ? 'value' : field.take, test)
}

export function isScalar(value: Value): boolean {
  return !isObject(value) && !Array.isArray(value)
}

function someTaken(value: Value, take: Field['take'], test: ValueTest): boolean {
  if (take === 'value') return test(value)
  if (!Array.isArray(value)) return take === 'value-and-items' && test(value)
  if (take === 'size') return test(value.length)
  return value.some(test) || (take === 'value-and-items' && test(value))
}

/** Each agrees with the order of codes, which is what lets an index stand in for it. */
export const COMPARE: Record<Comparison['operator'], (left: Value, right: Value) => boolean> = {
  '=': equal,
  '<': (left, right) => order(left, right) < 0,
  '<=': (left, right) => order(left, right) <= 0,
  '>': (left, right) => order(left, right) > 0,
  '>=': (left, right) => order(left, right) >= 0,
}

/** Tests for any of the constants. A missing field counts as null. */
export function isOneOf(constants: readonly Json[]): ValueTest {
  const codes = new Set(constants.map(encode))
  if (!constants.every(isPlain)) return (value) => codes.has(encode(value ?? null))
  const plain = new Set<Json>(constants)
  return (value = null) => (isPlain(value) ? plain.has(value) : isNumber(value) && codes.has(encode(value)))
}

function isPlain(value: Json): boolean {
  return typeof value !== 'object' || value === null
}

function equal(left: Value, right: Value): boolean {
  if (left === undefined || left === null || right === undefined || right === null) return false
  return isPlain(left) && isPlain(right) ? left === right : encode(left) === encode(right)
}

/** JavaScript orders text by UTF-16 unit, which differs from code point only where there are surrogates. */
const SURROGATE = /[\ud800-\udfff]/

/** Below, at or above zero; NaN, which fails every comparison, unless both are numbers or both are text. */
function order(left: Value, right: Value): number {
  if (typeof left === 'number' && typeof right === 'number') return left - right
  if (typeof left === 'string' && typeof right === 'string') {
    const plain = !SURROGATE.test(left) && !SURROGATE.test(right)
    return plain ? unitOrder(left, right) : unitOrder(encode(left), encode(right))
  }
  return isNumber(left) && isNumber(right) ? unitOrder(encode(left), encode(right)) : Number.NaN
}

function unitOrder(left: string, right: string): number {
  if (left === right) return 0
  return left < right ? -1 : 1
}

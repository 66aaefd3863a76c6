// The short spelling: `on`, and `where` as MongoDB reads it.

import { fieldOf, isObject, type Json, type JsonObject, type Path } from '../model/json.ts'
import { type Report, reportUnder } from '../model/problem.ts'
import { isWithinLimits, parseRegex, refuse, refuseOperator, refuseShape, shown } from './parsing.ts'
import {
  ALWAYS,
  allOf,
  anyOf,
  type Comparison,
  compare,
  type Field,
  type Filter,
  fieldAt,
  NEVER,
  not,
  type Operand,
  type Side,
} from './syntax.ts'

interface Scope {
  /** The record, where the paths of `$field` begin. */
  readonly side: Side
  readonly report: Report
}

type FieldOperator = (field: Field, argument: Json, scope: Scope, siblings: JsonObject) => Filter

const POSITION = /^(0|[1-9]\d{0,8})$/

const LOGICAL_OPERATORS = new Map<string, (filters: Filter[]) => Filter>([
  ['$and', allOf],
  ['$or', anyOf],
  ['$nor', (filters) => not(anyOf(filters))],
])

const FIELD_OPERATORS = new Map<string, FieldOperator>([
  ['$eq', comparison('=')],
  ['$ne', negated(comparison('='))],
  ['$gt', comparison('>')],
  ['$gte', comparison('>=')],
  ['$lt', comparison('<')],
  ['$lte', comparison('<=')],
  ['$in', parseIn],
  ['$nin', negated(parseIn)],
  ['$all', parseAll],
  ['$not', parseNot],
  ['$exists', parseExists],
  ['$size', parseSize],
  ['$elemMatch', parseElemMatch],
  ['$regex', parsePattern],
  ['$options', checkOptions],
  ['$field', (field, path, scope) => parseFieldReference(path, scope, (other) => compare(field, '=', other))],
])

/** A test of the fields of the record on one side. */
export function parseWhere(spec: Json, side: Side, report: Report): Filter {
  return isWithinLimits(spec, report) ? parseQuery(spec, side, { side, report }) : NEVER
}

/** Equalities, each written as `child's field: parent's field`. */
export function parseOn(on: Record<string, string>, report: Report): Filter {
  const equalities = Object.entries(on).map(([child, parent]) => {
    const reportHere = reportUnder(report, child)
    const [foreign, local] = [parsePath(child, reportHere), parsePath(parent, reportHere)]
    return compare(fieldAt('foreign', foreign), '=', fieldAt('local', local))
  })
  return allOf(equalities)
}

export function parsePath(dotted: string, report: Report): Path {
  const steps = dotted.split('.')
  if (steps.length > 1 && steps.includes('')) {
    const fix = 'Remove the extra dot. A field with a dot in its name can be reached with `filter`.'
    refuse(report, `the path ${shown(dotted)} has an empty step.`, fix)
  }
  return steps.map((step) => (POSITION.test(step) ? Number(step) : step))
}

function parseQuery(spec: Json, root: Field['root'], scope: Scope): Filter {
  if (!isObject(spec)) return refuseShape(scope.report, 'fields and their tests', spec, '{ status: OPEN }')
  return allOf(Object.entries(spec).map(([name, argument]) => parseClause(name, argument, root, scope)))
}

function parseClause(name: string, argument: Json, root: Field['root'], outer: Scope): Filter {
  const scope = under(outer, name)
  if (!name.startsWith('$')) {
    const path = parsePath(name, scope.report)
    return parseTest({ root, path, throughArrays: true, take: 'value-and-items' }, argument, scope)
  }
  if (name === '$not') return not(parseQuery(argument, root, scope))
  const combine = LOGICAL_OPERATORS.get(name)
  if (!combine) {
    if (!FIELD_OPERATORS.has(name))
      return refuseOperator(outer.report, name, [...LOGICAL_OPERATORS.keys(), '$not'])
    return refuse(scope.report, `${name} needs a field to test.`, `Write { field: { ${name}: … } }.`)
  }
  if (!Array.isArray(argument) || argument.length === 0) {
    return refuseShape(scope.report, 'a list of conditions', argument, `{ ${name}: [{ a: 1 }, { b: 2 }] }`)
  }
  return combine(argument.map((spec, at) => parseQuery(spec, root, under(scope, at))))
}

/** What stands after a field's name: operators, or a value to equal. */
function parseTest(field: Field, spec: Json, scope: Scope): Filter {
  if (!hasOperators(spec)) return compare(field, '=', { value: spec })
  const filters = Object.entries(spec).map(([name, argument]) => {
    const parse = FIELD_OPERATORS.get(name)
    if (!parse) return refuseOperator(scope.report, name, FIELD_OPERATORS.keys())
    return parse(field, argument, under(scope, name), spec)
  })
  return allOf(filters)
}

function comparison(operator: Comparison['operator']): FieldOperator {
  return (field, argument, scope) => parseOperand(argument, scope, (other) => compare(field, operator, other))
}

function negated(parse: FieldOperator): FieldOperator {
  return (...input) => not(parse(...input))
}

function parseIn(field: Field, list: Json, scope: Scope): Filter {
  if (isFieldReference(list)) {
    return parseOperand(list, scope, (other) => compare(field, '=', { ...other, take: 'items' }))
  }
  if (!Array.isArray(list)) return refuseShape(scope.report, 'a list', list, '[OPEN, PAID]')
  if (!list.some(hasOperators)) return { kind: 'one-of', field, values: list }
  return anyOf(
    list.map((item, at) => parseOperand(item, under(scope, at), (other) => compare(field, '=', other))),
  )
}

function parseAll(field: Field, list: Json, scope: Scope): Filter {
  if (!Array.isArray(list)) return refuseShape(scope.report, 'a list', list, '[red, blue]')
  return list.length === 0 ? NEVER : allOf(list.map((item, at) => parseTest(field, item, under(scope, at))))
}

function parseNot(field: Field, spec: Json, scope: Scope): Filter {
  if (hasOperators(spec)) return not(parseTest(field, spec, scope))
  return refuseShape(scope.report, 'operators', spec, '{ $not: { $gt: 5 } }')
}

function parseExists(field: Field, wanted: Json, scope: Scope): Filter {
  const exists: Filter = { kind: 'exists', field: { ...field, take: 'value' } }
  if (wanted === true || wanted === 1) return exists
  if (wanted === false || wanted === 0) return not(exists)
  return refuseShape(scope.report, 'true or false', wanted, '{ $exists: true }')
}

function parseSize(field: Field, size: Json, scope: Scope): Filter {
  const isCount = typeof size === 'number' && Number.isInteger(size) && size >= 0
  if (!isCount && !isFieldReference(size)) {
    return refuseShape(scope.report, 'a whole number from 0 up', size, '{ $size: 2 }')
  }
  return parseOperand(size, scope, (other) => compare({ ...field, take: 'size' }, '=', other))
}

/** Takes either operators, for the item itself, or a query on the item's fields. */
function parseElemMatch(field: Field, spec: Json, scope: Scope): Filter {
  const testsItem = isObject(spec) && Object.keys(spec).some((name) => isItemOperator(name, spec))
  const filter = testsItem ? parseTest(fieldAt('item', []), spec, scope) : parseQuery(spec, 'item', scope)
  return { kind: 'some', field: { ...field, take: 'items' }, byFields: !testsItem, filter }
}

function isItemOperator(name: string, spec: JsonObject): boolean {
  if (name === '$not') return hasOperators(spec.$not ?? null)
  return name.startsWith('$') && !LOGICAL_OPERATORS.has(name)
}

function parsePattern(field: Field, pattern: Json, scope: Scope, siblings: JsonObject): Filter {
  return parseRegex(field, pattern, fieldOf(siblings, '$options') ?? '', scope.report)
}

function checkOptions(_field: Field, _options: Json, scope: Scope, siblings: JsonObject): Filter {
  if (Object.hasOwn(siblings, '$regex')) return ALWAYS
  return refuse(scope.report, '$options has no $regex beside it.', 'Add the $regex, or remove $options.')
}

function parseOperand(spec: Json, scope: Scope, use: (operand: Operand) => Filter): Filter {
  if (isFieldReference(spec)) return parseFieldReference(spec.$field, under(scope, '$field'), use)
  if (!hasOperators(spec)) return use({ value: spec })
  return refuseShape(scope.report, 'a value or another field', spec, '5, or { $field: limit }')
}

function parseFieldReference(path: Json, scope: Scope, use: (field: Field) => Filter): Filter {
  if (typeof path === 'string') return use(fieldAt(scope.side, parsePath(path, scope.report)))
  return refuseShape(scope.report, 'the path of a field', path, '{ $field: credit.limit }')
}

function isFieldReference(spec: Json): spec is { $field: Json } {
  return isObject(spec) && Object.hasOwn(spec, '$field') && Object.keys(spec).length === 1
}

function hasOperators(spec: Json): spec is JsonObject {
  return isObject(spec) && Object.keys(spec).some((name) => name.startsWith('$'))
}

function under({ side, report }: Scope, step: string | number): Scope {
  return { side, report: reportUnder(report, step) }
}

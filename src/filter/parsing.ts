// What the two spellings share. A part that is wrong is reported and stands as NEVER, so parsing goes on.

import { isObject, type Json, type Path, stringifyJson } from '../model/json.ts'
import { messageOf, type Report, reportUnder } from '../model/problem.ts'
import { shorten } from '../model/shorten.ts'
import { suggest } from '../model/suggest.ts'
import { compileRegex, REGEX_OPTIONS } from './regex.ts'
import { type Field, type Filter, NEVER } from './syntax.ts'

/** The most levels of objects and lists in a filter. Everything that walks a filter recurses. */
const DEPTH_MAX = 100

const SHOWN_LENGTH_MAX = 60

export function refuse(report: Report, cause: string, fix: string): Filter {
  report({ code: 'bad-filter', path: [], cause, fix })
  return NEVER
}

export function refuseShape(report: Report, expected: string, found: Json, example: string): Filter {
  return refuse(report, `expected ${expected}, but found ${shown(found)}.`, `For example: ${example}`)
}

export function refuseOperator(report: Report, name: string, known: Iterable<string>): Filter {
  const cause = `${shown(name)} is not an operator that can stand here.`
  report({ code: 'unknown-operator', path: [name], cause, fix: suggest(name, known) })
  return NEVER
}

/** A value as a message quotes it. */
export function shown(value: Json): string {
  return shorten(stringifyJson(value), SHOWN_LENGTH_MAX)
}

/** Reports what no filter can hold: too many levels, or one of YAML's `.inf` and `.nan`. */
export function isWithinLimits(spec: Json, report: Report): boolean {
  if (isDeeperThan(spec, DEPTH_MAX)) {
    const cause = `the filter is nested more than ${DEPTH_MAX} levels deep.`
    report({
      code: 'filter-too-deep',
      path: [],
      cause,
      fix: 'List conditions side by side in one $and or $or.',
    })
    return false
  }
  const paths = nonFinitePaths(spec)
  for (const path of paths) {
    refuse(reportUnder(report, ...path), 'infinity and NaN are not JSON numbers.', 'Write a finite number.')
  }
  return paths.length === 0
}

export function parseRegex(field: Field, pattern: Json, options: Json, report: Report): Filter {
  if (typeof pattern !== 'string') return refuseShape(report, 'a pattern as text', pattern, '"^a"')
  if (typeof options !== 'string' || !REGEX_OPTIONS.test(options)) {
    return refuseShape(report, 'options among i, m, s, u and x', options, '"im"')
  }
  try {
    compileRegex(pattern, options)
    return { kind: 'regex', field, pattern, options }
  } catch (error) {
    const cause = `the pattern ${shown(pattern)} cannot be used: ${shorten(messageOf(error), 3 * SHOWN_LENGTH_MAX)}`
    const fix = 'Use RE2 syntax. It runs in linear time, and so has no back-references or look-ahead.'
    report({ code: 'bad-regex', path: [], cause, fix })
    return NEVER
  }
}

function partsOf(value: Json): [string | number, Json][] {
  if (Array.isArray(value)) return [...value.entries()]
  return isObject(value) ? Object.entries(value) : []
}

function isDeeperThan(value: Json, levels: number): boolean {
  return partsOf(value).some(([, part]) => levels === 0 || isDeeperThan(part, levels - 1))
}

function nonFinitePaths(value: Json): Path[] {
  if (typeof value === 'number' && !Number.isFinite(value)) return [[]]
  return partsOf(value).flatMap(([step, part]) => nonFinitePaths(part).map((path) => [step, ...path]))
}

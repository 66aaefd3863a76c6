// What the search form says, and the `where` that it means.

import { isNumber, parseJson } from '../api/json.ts'

/** No index has such a name, as "$" begins an operator. */
export const BY_FILTER = '$filter'

export const TESTS = {
  eq: 'is',
  gte: 'is at least',
  gt: 'is above',
  lte: 'is at most',
  lt: 'is below',
} as const

/** The address's parameters, one for each path that an index can have. */
export const VALUE_NAMES = ['value', 'value2', 'value3', 'value4'] as const

export interface Search {
  /** Empty for the key, or `BY_FILTER`, or the name of an index. */
  readonly by: string
  /** For the last path of the index. Those before it must be equal. */
  readonly test: string
  readonly values: readonly string[]
}

export function indexName(paths: readonly string[]): string {
  return paths.join(', ')
}

export function searchIn(query: URLSearchParams): Search {
  const test = query.get('test') ?? ''
  return {
    by: query.get('by') ?? '',
    test: Object.hasOwn(TESTS, test) ? test : 'eq',
    values: VALUE_NAMES.map((name) => query.get(name) ?? ''),
  }
}

/** Undefined if it keeps all documents. */
export function whereOf(
  { by, test, values }: Search,
  indexes: readonly (readonly string[])[],
): string | undefined {
  if (by === BY_FILTER) return values[0] || undefined
  const paths = indexes.find((each) => indexName(each) === by) ?? []
  const tests = paths.flatMap((path, at) => {
    const text = values[at]
    if (!text) return []
    const readings = readingsOf(text)
    const isRange = test !== 'eq' && at === paths.length - 1
    return [[path, isRange ? { [`$${test}`]: readings[0] } : { $in: readings }] as const]
  })
  return tests.length > 0 ? JSON.stringify(Object.fromEntries(tests)) : undefined
}

/** As for a key: 42 is the number or the text, and "42" only the text. */
function readingsOf(text: string): unknown[] {
  try {
    const value = parseJson(text)
    if (typeof value === 'string') return [value]
    return isNumber(value) || typeof value === 'boolean' || value === null ? [value, text] : [text]
  } catch {
    return [text]
  }
}

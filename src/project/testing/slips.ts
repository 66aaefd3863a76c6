import fc from 'fast-check'
import { MillraceError } from '../../model/problem.ts'

type Node = Record<string, unknown>

interface Slip {
  readonly at: number
  readonly alike?: number
  readonly value?: unknown
  readonly name?: string | null
}

const ODD_VALUES = [
  null,
  '',
  ' ',
  0,
  -1,
  1.5,
  1e300,
  true,
  [],
  {},
  [[]],
  [null],
  '__proto__',
  'a.b',
  '0ms',
  '\0',
]

/** A valid value in which one or two parts are removed or replaced, or have a new one beside them. */
export function withSlips(valid: object): fc.Arbitrary<Node> {
  const parts = placesIn(valid).map(([parent, key]) => parent[key])
  const names = [...new Set(placesIn(valid).map(([, key]) => key)), '__proto__', 'constructor', '']
  const pick = fc.noBias(fc.nat())
  const slip = fc.oneof(
    // Another part of the same type often passes the schema, and so reaches the checks behind it.
    fc.record({ at: pick, alike: pick }),
    fc.record({ at: pick }),
    fc.record({
      at: pick,
      value: fc.oneof(fc.constantFrom(...ODD_VALUES), fc.constantFrom(...parts), fc.jsonValue()),
      name: fc.option(fc.constantFrom(...names), { freq: 2 }),
    }),
  )
  return fc.array<Slip>(slip, { minLength: 1, maxLength: 2 }).map((slips) => {
    const copy = structuredClone(valid) as Node
    for (const { at, alike, value, name } of slips) {
      const places = placesIn(copy)
      const [parent, key] = places[at % places.length] ?? [copy, '']
      const similar = parts.filter((part) => typeof part === typeof parent[key])
      const next = structuredClone(alike === undefined ? value : similar[alike % similar.length])
      // Assigning to "__proto__" would make no field.
      Object.defineProperty(parent, name ?? key, { enumerable: true, configurable: true, value: next })
    }
    return JSON.parse(JSON.stringify(copy))
  })
}

/** `ok`, or `refused` with a place for each problem. Anything else is thrown. */
export async function outcomeOf(loading: Promise<unknown>): Promise<'ok' | 'refused'> {
  try {
    await loading
    return 'ok'
  } catch (error) {
    const isClear =
      error instanceof MillraceError && error.problems.every(({ place, cause }) => place && cause)
    if (isClear) return 'refused'
    throw error
  }
}

function placesIn(value: unknown): [parent: Node, key: string][] {
  if (typeof value !== 'object' || value === null) return []
  return Object.entries(value).flatMap(([key, part]) => [[value as Node, key], ...placesIn(part)])
}

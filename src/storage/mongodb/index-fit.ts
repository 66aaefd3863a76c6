// An index has an entry for each item of an array, and each entry repeats the index's other fields.
// Arrays that an index would refuse, or that would keep a transaction busy for too long, are left out.

import { BSON } from 'mongodb'
import type { Conversion } from '../../connections/mongodb/bson-value.ts'
import type { Path } from '../../model/json.ts'
import { isIndexable } from './indexer.ts'
import { MIB } from './sizes.ts'

const ENTRIES_MAX = 10_000
const REPEATED_BYTES_MAX = 8 * MIB

type Fields = Map<string, unknown>

/** Where a path ends, or meets its first array. */
interface Stop {
  readonly holder: Fields
  readonly field: string
  readonly found: unknown
  readonly rest: Path
}

/** Removes from the value what the index on these paths cannot take. */
export function fitToIndex(value: Fields, paths: readonly Path[], conversion: Conversion): void {
  const stops = paths.map((path) => follow(value, path))
  const arrays = stops.filter(({ found }, at) => Array.isArray(found) && isIndexable(paths[at] as Path))
  const [first] = arrays
  if (!first) return
  for (const { holder, field, found } of arrays)
    if (found !== first.found) conversion.lose('two fields of one index are arrays', holder.delete(field))
  const entries = Math.max(
    ...arrays.map(({ found, rest }) => (found === first.found ? countAt(found, rest) : 0)),
  )
  const repeated = stops.map(({ found }) => found).filter((found) => !Array.isArray(found))
  if (entries > ENTRIES_MAX || entries * BSON.calculateObjectSize({ repeated }) > REPEATED_BYTES_MAX)
    conversion.lose('an array is too long for its index', first.holder.delete(first.field))
}

function follow(holder: Fields, path: Path): Stop {
  const field = String(path[0])
  const found = holder.get(field)
  const rest = path.slice(1)
  return found instanceof Map && rest.length > 0 ? follow(found, rest) : { holder, field, found, rest }
}

function countAt(value: unknown, path: Path): number {
  if (Array.isArray(value)) return value.reduce((sum: number, item) => sum + countAt(item, path), 0)
  return value instanceof Map && path.length > 0 ? countAt(value.get(String(path[0])), path.slice(1)) : 1
}

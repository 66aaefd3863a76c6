import type { Json } from '../../model/json.ts'
import type { Limits } from '../../model/limits.ts'
import { MillraceError } from '../../model/problem.ts'
import type { DocumentReader } from '../../runtime/feature.ts'
import { type Cache, CacheError } from './cache.ts'
import { parseKey } from './key.ts'

export function viewCache(reader: DocumentReader, head: string | undefined, limits: Limits): Cache {
  return {
    async get(key) {
      try {
        const value = await reader.get([viewKey(key, limits)], head)
        return value === undefined ? undefined : { value, v: 1 }
      } catch (error) {
        const problem = error instanceof MillraceError && error.kind === 'usage' && error.problems[0]
        throw problem ? CacheError.unhandled(`${problem.cause} ${problem.fix ?? ''}`.trim()) : error
      }
    },
  }
}

/** Mia's scripts hold a key as the text of its JSON. Any other text is the value of a one-field key. */
function viewKey(text: string, limits: Limits): Json {
  const key = parseKey(text, limits)
  if (typeof key !== 'string' || !/^\s*\{/.test(key)) return key
  try {
    return parseKey(key, limits)
  } catch {
    return key
  }
}

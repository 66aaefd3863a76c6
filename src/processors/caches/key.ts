import { type Json, parseJson } from '../../model/json.ts'
import { nestingOf } from '../../model/json-text.ts'
import type { Limits } from '../../model/limits.ts'
import { CacheError } from './cache.ts'

/** Refuses a key that is too deep to be walked. */
export function parseKey(text: string, { nesting }: Pick<Limits, 'nesting'>): Json {
  if (nestingOf(text) > nesting)
    throw CacheError.unhandled(`the key is nested more than ${nesting} levels deep (limits.nesting)`)
  return parseJson(text)
}

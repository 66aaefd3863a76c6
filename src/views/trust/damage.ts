// Reading rows that may hold anything.

import { CODE_END, TEXT_CODES } from '../../model/code.ts'
import { isObject, type JsonObject, parseJson } from '../../model/json.ts'
import { NESTING_MAX, nestingOf } from '../../model/json-text.ts'
import { keyCode, keyFromCode } from '../../model/key.ts'
import type { Terms } from '../../storage/store.ts'
import { documentIn, documentValue, keyCodeIn } from '../stored/document-row.ts'

/** Undefined if the text is no JSON object. */
export function objectIn(text: string | undefined): JsonObject | undefined {
  try {
    const value = text === undefined || nestingOf(text) > 2 * NESTING_MAX ? undefined : parseJson(text)
    return isObject(value) ? value : undefined
  } catch {
    return undefined
  }
}

/** The text in a row of the documents table, if that is wrapped as it should be. */
export function wrappedIn(value: string): string | undefined {
  const text = documentIn(value)
  return text !== undefined && documentValue(text) === value ? text : undefined
}

/** Undefined if it is no key's code. */
export function keyIn(code: string): JsonObject | undefined {
  try {
    const key = keyFromCode(code)
    return keyCode(key, Object.keys(key)).length === code.length ? key : undefined
  } catch {
    return undefined
  }
}

export function isDocumentKey(key: string): boolean {
  return key.startsWith(TEXT_CODES.from) && key.includes(CODE_END) && keyIn(keyCodeIn(key)) !== undefined
}

export function isSameTerms(one: readonly Terms[], other: readonly Terms[]): boolean {
  const spelt = (terms: Terms | undefined): string =>
    typeof terms === 'string'
      ? `${terms}\0`
      : (terms ?? []).toSorted().reduce((all, term) => `${all}${term}\0`, '')
  return (one.length > other.length ? one : other).every(
    (_, index) => spelt(one[index]) === spelt(other[index]),
  )
}

import { createHash, createHmac, createSecretKey } from 'node:crypto'
import { decodeAll, encode } from '../../model/code.ts'
import { parseJson, stringifyJson } from '../../model/json.ts'
import type { Masking } from './settings.ts'

/** From the JSON of a value that is neither null nor an array, to the JSON that replaces it. */
export type Disguise = (json: string) => string

/** No UTF-8 text begins with this byte, so 1 and "1" stay different keys. */
const NOT_TEXT = Uint8Array.of(0xff)

export function masker({ keepFirst = 0, keepLast = 0, with: cover = '****' }: Masking): Disguise {
  const whole = JSON.stringify(cover)
  if (keepFirst + keepLast === 0) return () => whole
  return (json) => {
    if (!/^["\d-]/.test(json)) return whole
    const characters = Array.from(json.startsWith('"') ? (JSON.parse(json) as string) : json)
    if (characters.length <= keepFirst + keepLast) return whole
    const [first, last] = [characters.slice(0, keepFirst), characters.slice(characters.length - keepLast)]
    return JSON.stringify(first.join('') + cover + last.join(''))
  }
}

/** Values have one hash exactly if they are equal. Stored keys and joins depend on it, so it never changes. */
export function hasher(hashKey: string | undefined): Disguise {
  const secret = hashKey === undefined ? undefined : createSecretKey(hashKey, 'utf8')
  return (json) => {
    const hash = secret ? createHmac('sha256', secret) : createHash('sha256')
    const value = parseJson(json)
    // UTF-8 has one spelling for all lone surrogates.
    if (typeof value === 'string' && value.isWellFormed()) hash.update(value)
    else hash.update(NOT_TEXT).update(stringifyJson(decodeAll(encode(value))[0]))
    return `"${hash.digest('hex')}"`
  }
}

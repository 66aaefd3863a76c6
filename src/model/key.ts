import { CODE_END, decodeAll, encode, objectFromPairs, wholeNumberCode } from './code.ts'
import { isObject, type Json, type JsonObject, parseJson, stringifyJson } from './json.ts'

/**
 * The identity of a key. Equal keys have equal codes, and codes sort in key order:
 * by the stream's declared fields in turn, then by the other fields' names.
 */
export function keyCode(key: JsonObject, declared: readonly string[] = []): string {
  const names = Object.keys(key)
  if (names.length > 1) {
    const rank = (name: string): number =>
      declared.includes(name) ? declared.indexOf(name) : declared.length
    names.sort((a, b) => rank(a) - rank(b) || (encode(a) < encode(b) ? -1 : 1))
  }
  let code = ''
  for (const name of names) code += encode(name) + encode(key[name] as Json)
  return code
}

/** One field with a plain name and a whole number that no double rounds: nearly every key. */
const USUAL_KEY = /^\{"(\w+)":([1-9]\d{0,14})\}$/
const USUAL_CODE = new RegExp(`^a(\\w+)${CODE_END}(.([1-9]\\d{0,14})${CODE_END})$`)

/** The code of a key that is JSON text. Undefined if that is no object; throws if it is not JSON. */
export function keyCodeOfText(text: string, declared?: readonly string[]): string | undefined {
  const usual = USUAL_KEY.exec(text)
  if (usual) return encode(usual[1] as string) + wholeNumberCode(usual[2] as string)
  const key = parseJson(text)
  return isObject(key) ? keyCode(key, declared) : undefined
}

export function keyFromCode(code: string): JsonObject {
  return objectFromPairs(decodeAll(code))
}

/** The key as JSON, spelt the same way however it was written when it arrived. */
export function keyTextFromCode(code: string): string {
  const usual = USUAL_CODE.exec(code)
  if (usual && wholeNumberCode(usual[3] as string) === usual[2]) return `{"${usual[1]}":${usual[3]}}`
  return stringifyJson(keyFromCode(code))
}

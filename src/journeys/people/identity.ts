import { isNumber } from '../../model/exact-number.ts'
import { type Json, type JsonObject, stringifyJson, valueAt } from '../../model/json.ts'
import { Refusal } from '../../streams/refusal.ts'
import type { Journey } from '../definition/journey.ts'
import { digestOf } from '../digest.ts'

const ID_LENGTH_MAX = 1000

/**
 * Who a mapped record is. Throws a `Refusal`.
 * @param key Of the record, if it comes from a stream.
 */
export function audienceIdOf({ name, audience }: Journey, record: JsonObject, key?: JsonObject): string {
  const { idFields } = audience
  const setting = `journeys.${name}.audience.id`
  if (idFields.length === 0 && !key)
    throw new Refusal('Schema', `the journey does not say who is the same person. Set ${setting}.`)
  const parts = (
    idFields.length > 0
      ? idFields
      : Object.keys(key ?? {})
          .sort()
          .map((field) => [field])
  ).map((path) => {
    const part = idOf(valueAt(idFields.length > 0 ? record : key, path))
    if (part !== undefined) return part
    const cause = `the field "${path.join('.')}" says who the person is, but holds no text or number of up to ${ID_LENGTH_MAX} characters.`
    throw new Refusal('Data validation', `${cause} Give it in every record, or correct ${setting}.`)
  })
  return parts.length === 1 ? (parts[0] as string) : JSON.stringify(parts)
}

/** Files and adaptors turn numbers into text, so 42 is "42". Nobody tells email addresses apart by letter case. */
export function idOf(value: Json | undefined): string | undefined {
  const text = isNumber(value) ? stringifyJson(value) : typeof value === 'string' ? value.trim() : ''
  if (text === '' || text.length > ID_LENGTH_MAX) return undefined
  return text.includes('@') ? text.toLowerCase() : text
}

/** Stands for a person of one journey wherever they are referred to, so that erasing them leaves no id behind. */
export function personKey(journey: string, audienceId: string): string {
  return digestOf(`${journey}\n${audienceId}`)
}

export function shardOf(person: string, shardCount: number): number {
  return shardCount === 1 ? 0 : Number.parseInt(person.slice(0, 7), 16) % shardCount
}

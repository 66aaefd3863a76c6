import { type Json, type JsonObject, parseJson } from '../../model/json.ts'
import { nestingOf } from '../../model/json-text.ts'
import { breathe } from '../../runtime/breathe.ts'
import { type Cell, jsonTextOf } from '../records/cells.ts'
import type { FieldSpec } from '../records/fields.ts'
import type { Result } from './protocol.ts'

/** Each row as an object, with its values as their fields' types show them. */
export async function objectsOf({ columns, rows }: Result, nestingMax: number): Promise<JsonObject[]> {
  const objects: JsonObject[] = []
  for (const row of rows) {
    const entries = columns.map(({ name, field }, at) => [name, shownAs(field, row[at], nestingMax)])
    objects.push(Object.fromEntries(entries))
    await breathe()
  }
  return objects
}

/** A device may publish JSON that is too deep to be printed again. That stays text. */
function shownAs(field: FieldSpec, cell: Cell | undefined, nestingMax: number): Json {
  const text = jsonTextOf(field, cell)
  return text.length > nestingMax && nestingOf(text) > nestingMax ? (cell as string) : parseJson(text)
}

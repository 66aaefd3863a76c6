import type { JsonObject } from '../../../model/json.ts'
import type { Engine } from '../../engine.ts'
import type { FieldSpec, FieldType } from '../../records/fields.ts'
import type { Mapping, Step } from '../step.ts'

/** Fields with their paths, and perhaps the type that adds them. */
type Pairs = Record<string, string | [path: string, type: FieldType]>

export function toFields(pairs: Pairs): Step {
  return { method: 'jsonToTableFields', map: mapOf(pairs) }
}

export function toJson(pairs: Pairs): Step {
  return { method: 'tableFieldsToJson', map: mapOf(pairs) }
}

export function toTable(table: string, pairs: Pairs): Step {
  return { method: 'jsonToDifferentTableFields', table, map: mapOf(pairs) }
}

/** Makes a code package, and gives a step that runs it. */
export async function script({ packages }: Engine, name: string, code: string): Promise<Step> {
  await packages.create({ name, code })
  return { method: 'javascript', code: { package: name } }
}

export function fields(types: Record<string, FieldType>): FieldSpec[] {
  return Object.entries(types).map(([name, type]) => ({ name, type }))
}

export function messagesOf(record: JsonObject | undefined): string[] {
  const errors = (record?.log as JsonObject | null)?.errors ?? []
  return (errors as JsonObject[]).map(({ errorMessage }) => errorMessage as string)
}

function mapOf(pairs: Pairs): Mapping[] {
  return Object.entries(pairs).map(([field, place]) =>
    typeof place === 'string' ? { field, path: place } : { field, path: place[0], type: place[1] },
  )
}

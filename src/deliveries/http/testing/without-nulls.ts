import type { JsonObject } from '../../../model/json.ts'

/** A row as a `Site` shows it. */
export function withoutNulls(row: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null))
}

import type { Json, JsonObject } from '../../../model/json.ts'
import type { Site } from '../../testing/site.ts'

/** The column that `numberRows` adds. */
export const PLACE = '_place'

export interface SqlSite extends Site {
  /** The name under which the site's tables can be qualified. */
  readonly schema: string
  /** Runs a query, or statements that give no rows, as the user would. */
  sql(sql: string): Promise<JsonObject[]>
  /**
   * Has the database number the rows that are appended from now on, as where it stores them need not show their
   * order. `rows` goes by the numbers, and leaves them out.
   */
  numberRows(table: string): Promise<void>
}

export function recordsOf(names: readonly string[], rows: readonly Json[][]): JsonObject[] {
  return rows.map((row) =>
    Object.fromEntries(names.map((name, at) => [name, row[at]]).filter(([, value]) => value !== null)),
  )
}

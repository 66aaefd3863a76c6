import type { ConnectionSettings } from '../../connections/settings.ts'
import type { JsonObject } from '../../model/json.ts'

/** A database of a test's own, and a look into it through the system's own client. */
export interface Site {
  /** As the project file would give them. Paths are absolute. */
  readonly settings: ConnectionSettings
  /**
   * The rows of a table, in the order in which they were appended, or none if it is missing. Values are as a
   * record would hold them: exact numbers, booleans, parsed JSON, times in UTC with six digits. Nulls are left out.
   * @param order A site that cannot tell the order fails, unless any will do.
   */
  rows(table: string, order?: 'any'): Promise<JsonObject[]>
  remove(): Promise<void>
}

/** Uses the tests' server, unless it is given the URL of another. */
export type OpenSite = (url?: string) => Promise<Site>

import { tmpdir } from 'node:os'
import { afterAll, beforeAll } from 'vitest'
import type { Connection } from '../../../connections/settings.ts'
import { type Destination, Outage, Refused, type Target } from '../../destination.ts'
import { newRig } from '../../testing/contract/rig.ts'
import type { TargetDraft } from '../../testing/rows.ts'
import type { SqlSite } from './sql-site.ts'

export interface SqlSubject {
  openSite(): Promise<SqlSite>
  openDestination(connection: Connection, target: Target): Destination
}

export type SqlRigs = ReturnType<typeof sqlRigs>

/** A site for the tests of a file, and a table in it for each of them. */
export function sqlRigs({ openSite, openDestination }: SqlSubject) {
  let site: SqlSite
  beforeAll(async () => {
    site = await openSite()
  })
  afterAll(() => site.remove())

  /** @param overrides Settings in place of the site's. */
  const own = (draft: TargetDraft = {}, overrides: object = {}) => {
    const settings = { ...site.settings, ...overrides }
    const open = (target: Target) => openDestination({ name: 'outside', settings, folder: tmpdir() }, target)
    const rig = newRig(site, open, draft)
    /** `$t` stands for the table. */
    const sql = (text: string) => site.sql(text.replaceAll('$t', rig.target.table))
    return { ...rig, sql }
  }
  const users = async (columns: string, draft: TargetDraft = {}, overrides: object = {}) => {
    const rig = own(draft, overrides)
    await rig.sql(`CREATE TABLE $t (${columns})`)
    return rig
  }
  return { own, users, site: () => site, url: () => (site.settings as { url: string }).url }
}

/** How a call failed, such as "Refused as Schema: …". */
export async function failureOf(call: Promise<unknown>): Promise<string> {
  try {
    await call
  } catch (error) {
    if (error instanceof Refused) return `Refused as ${error.group}: ${error.message}`
    if (error instanceof Outage) return `Outage of ${error.message}`
    throw error
  }
  return 'It did not fail.'
}

/** The statements that a message tells the user to run. */
export function sqlIn(message = ''): string {
  return /(?:ALTER|CREATE|DROP) .*;/s.exec(message)?.[0] ?? `no SQL in: ${message}`
}

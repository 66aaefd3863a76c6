// Which sources have something on a server. It outlasts their removal from the project file.

import { decodeAll, encode } from '../model/code.ts'
import type { Problem } from '../model/problem.ts'
import type { Store, Write } from '../storage/store.ts'

const TABLE = { name: 'attachments' }
const ROWS_MAX = 1000

export async function setAttached(store: Store, source: string, isAttached: boolean): Promise<Write> {
  return { table: await store.table(TABLE), key: encode(source), value: isAttached ? '' : null }
}

/** Warns of each source that is attached, and is not among these. */
export async function leftBehind(store: Store, present: readonly string[]): Promise<Problem[]> {
  if (!(await store.tables()).includes(TABLE.name)) return []
  const keys = await (await store.table(TABLE)).keys({ rowsMax: ROWS_MAX })
  return keys
    .map((key) => decodeAll(key)[0] as string)
    .filter((name) => !present.includes(name))
    .map((name) => ({
      code: 'source-left-behind',
      cause: `the project no longer has the source "${name}", but PostgreSQL may still keep all its log for it.`,
      fix: `Put the source back, run \`millrace detach ${name}\`, and then remove it.`,
    }))
}

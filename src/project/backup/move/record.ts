import { MillraceError, type Problem } from '../../../model/problem.ts'
import { LEDGER_TABLE } from '../../../runtime/ledger.ts'
import type { Storage } from '../../../storage/storage.ts'

const KEY = 'move'

export interface MoveReport {
  /** An earlier call has done it all. */
  wasDone: boolean
  streams: number
  messages: number
  rows: number
  /** The data folder, if it now holds integration tables. */
  tables: string | undefined
  readonly warnings: Problem[]
}

/** What the new store knows of the move that fills it. */
export interface MoveRecord {
  /** Names the data that it is filled from. */
  readonly source: string
  /** The data folder of the latest attempt, to which that may have brought the integration tables. */
  readonly folder: string
  /** Once it is set, the views are at work on the copy, which must not be made again. */
  readonly copied?: MoveReport | undefined
  readonly isDone: boolean
}

export async function readMove({ store }: Storage): Promise<MoveRecord | undefined> {
  const [row] = await (await store.table(LEDGER_TABLE)).get([KEY])
  return row && JSON.parse(row.value)
}

export async function writeMove(storage: Storage, record: MoveRecord): Promise<void> {
  const table = await storage.store.table(LEDGER_TABLE)
  await storage.commit({ writes: [{ table, key: KEY, value: JSON.stringify(record) }], messages: [] })
}

/** With half of the state, stages would send again what has been sent. Closes the storage if it throws. */
export async function refuseUnfinishedMove(storage: Storage): Promise<void> {
  try {
    if ((await readMove(storage))?.isDone !== false) return
    throw new MillraceError('conflict', {
      code: 'unfinished-move',
      cause: 'a move into this store is not finished.',
      fix: 'Let `millrace move` finish, or run it again if it has ended.',
    })
  } catch (error) {
    await storage.close()
    throw error
  }
}

// A pruned view's stream stays, and its readers still have the documents. A view that takes its name must delete
// those that it does not make again, and so begins with a blank row for each, which its first sweep settles.

import { readChange } from '../../model/change.ts'
import { keyCodeOfText } from '../../model/key.ts'
import type { Message } from '../../model/message.ts'
import { breathe } from '../../runtime/breathe.ts'
import type { Effects, StageSurroundings } from '../../runtime/stage.ts'
import { type ReadLimits, START } from '../../storage/log.ts'
import type { Store, Table, Write } from '../../storage/store.ts'
import type { View } from '../view.ts'
import { documentKey, UNSENT_EPOCH, writeMeta } from './document-row.ts'
import { shelfOf } from './tables.ts'

const BEQUESTS = { name: 'pruned-views' }
const STEP: ReadLimits = { messagesMax: 2048, bytesMax: 4 * 2 ** 20 }

/** Readers have some version of the document, and it is none that the view has made. */
const BLANK = writeMeta({ epoch: UNSENT_EPOCH, hash: '?', length: 0, oversize: false })

export async function bequeath(viewName: string, store: Store): Promise<Write> {
  return { table: await store.table(BEQUESTS), key: viewName, value: '' }
}

export async function isHeir({ name }: View, store: Store): Promise<boolean> {
  if (!(await store.tables()).includes(BEQUESTS.name)) return false
  return (await (await store.table(BEQUESTS)).getMeta([name]))[0] !== undefined
}

/** Makes the blank rows, and counts them. Undefined if the stage is stopped first, and then it may be repeated. */
export async function inherit(
  view: View,
  generation: number,
  { store, log, secure, stopping }: StageSurroundings,
  effects: Effects,
): Promise<number | undefined> {
  const table = await store.table(shelfOf(view, generation).table)
  let batch = await log.read([view.output], await log.skipDropped(START, [view.output]), STEP)
  for (; batch; batch = await log.read([view.output], batch.positionAfter(batch.messages.length), STEP)) {
    if (stopping.aborted) return undefined
    await secure(batch.messages.flatMap((message) => writeFor(message, view, table) ?? []))
  }
  let count = 0
  const rowsMax = STEP.messagesMax
  for (
    let keys = await table.keys({ rowsMax });
    keys.length > 0;
    keys = await table.keys({ after: keys.at(-1), rowsMax })
  ) {
    count += keys.length
    await breathe()
  }
  effects.writes.push({ ...(await bequeath(view.name, store)), value: null })
  return count
}

function writeFor({ key, payload, headers }: Message, { heads }: View, table: Table): Write | undefined {
  // Only what a view has written has this header.
  const head = heads.find(
    ({ id }) => headers?.head !== undefined && (heads.length === 1 || id === headers.head),
  )
  if (!head) return undefined
  const row = { table, key: documentKey(head.id, keyCodeOfText(key, head.stream.key) as string) }
  return payload === null || readChange(payload)?.op === 'd'
    ? { ...row, value: null }
    : { ...row, value: '', meta: BLANK }
}

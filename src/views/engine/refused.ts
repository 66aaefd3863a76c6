import { keyCodeOfText } from '../../model/key.ts'
import { messageText } from '../../model/message.ts'
import type { Effects } from '../../runtime/stage.ts'
import type { Refusal } from '../../storage/storage.ts'
import type { Table } from '../../storage/store.ts'
import { documentKey, readMeta, UNSENT_EPOCH, writeMeta } from '../stored/document-row.ts'
import type { View } from '../view.ts'

/** Puts the documents that a broker would not take in the replay queue, until a version of them goes out. */
export async function queueRefused(
  refusals: readonly Refusal[],
  view: View,
  table: Table,
  effects: Effects,
): Promise<void> {
  const documents = new Map<string, Refusal>()
  for (const refusal of refusals) {
    const { key, headers } = refusal.message
    const head = view.heads.find(({ id }) => id === headers?.head)
    if (head) documents.set(documentKey(head.id, keyCodeOfText(key, head.stream.key) as string), refusal)
    else
      effects.rejections.push({
        group: 'Discard only',
        reason: refusal.reason,
        message: messageText({ key, payload: null }),
      })
  }
  const rows = await table.get([...documents.keys()])
  for (const [index, [key, { message, reason }]] of [...documents].entries()) {
    const row = rows[index]
    if (row) {
      const meta = writeMeta({ ...readMeta(row.meta), epoch: UNSENT_EPOCH, oversize: true })
      effects.writes.push({ table, key, value: row.value, meta, terms: row.terms })
    }
    effects.rejections.push({
      group: 'Data validation',
      reason,
      message: messageText({ key: message.key, payload: null }),
      subject: key,
    })
  }
}

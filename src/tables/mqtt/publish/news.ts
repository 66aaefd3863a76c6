import { readChange } from '../../../model/change.ts'
import { parseJson, valueAt } from '../../../model/json.ts'
import { keyCodeOfText, keyTextFromCode } from '../../../model/key.ts'
import type { Message } from '../../../model/message.ts'
import { isDeleted, type StreamDefinition } from '../../../model/stream.ts'
import { Unpublishable } from './template.ts'

/** The record as it is now, or null once it is gone. Undefined if the message says nothing. Throws an `Unpublishable`. */
export function recordOf({ key, payload }: Message, stream: StreamDefinition): string | null | undefined {
  if (payload === null) return stream.tombstones === 'delete' ? null : undefined
  const change = readChange(payload)
  if (change?.op === 'd') return null
  if (stream.derivation?.keyOnly) return key
  if (!change)
    throw new Unpublishable(
      'The payload is not a change event: it needs "op", and "after" unless it deletes.',
    )
  const after = change.after as string
  return stream.deleted && isDeleted(stream, valueAt(parseJson(after), stream.deleted)) ? null : after
}

/** One text for each record, however its key was written. The documents of a view's HEADs may share keys. */
export function identityOf({ key, headers }: Message): string {
  const code = keyCodeOfText(key)
  return (code === undefined ? key : keyTextFromCode(code)) + (headers?.head ?? '')
}

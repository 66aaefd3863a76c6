import assert from 'node:assert/strict'
import { parseJson } from '../../model/json.ts'
import { fieldText } from '../../model/json-text.ts'
import type { Message } from '../../model/message.ts'
import type { QueueEntry } from '../../runtime/replay-queue.ts'
import type { StoredDocument } from '../documents.ts'
import type { Definition } from './random-views.ts'
import { documentId, Reference } from './reference.ts'
import { canonical } from './reference-values.ts'

/** Holds a view at rest to the reference join. Gives the ids of the documents that are too large. */
export function assertStored(
  definition: Definition,
  history: readonly Message[],
  stored: readonly StoredDocument[],
  queued: readonly QueueEntry[],
): Set<string> {
  const expected = new Reference(definition.streams, history).documents(definition.view)
  const oversize = oversizeOf(definition, stored, expected, queued)
  const actual = new Map(stored.map((document) => [idOf(document), canonicalText(document.text)]))
  for (const id of new Set([...expected.keys(), ...actual.keys()])) {
    const [is, should] = [actual.get(id), expected.get(id)]
    assert(
      is === should || oversize.has(id),
      `The document ${id} is\n${is}\nbut the reference has\n${should}`,
    )
  }
  return oversize
}

/** The documents that do not fit, which must be exactly those in the replay queue. */
function oversizeOf(
  { documentBytesMax }: Definition,
  stored: readonly StoredDocument[],
  expected: Map<string, string>,
  entries: readonly QueueEntry[],
): Set<string> {
  const fitting = stored.filter(({ text }) => Buffer.byteLength(text) <= documentBytesMax)
  const texts = new Map(fitting.map((document) => [idOf(document), document.text]))
  const queued = entries.map(({ message }) => canonicalText(fieldText(message, 'key') as string))
  const oversize = [...expected].filter(([id, text]) => {
    // The reference does not know which whole numbers are spelt with ".0".
    const mayOverflow = Buffer.byteLength(text.replace(/\d+/g, '$&.0')) > documentBytesMax
    return mayOverflow && canonicalText(texts.get(id) ?? 'null') !== text
  })
  const keys = oversize.map(([id]) => id.slice(id.indexOf(' ') + 1))
  assert.deepEqual(queued.sort(), keys.sort(), `The replay queue has ${queued}, and too large are ${keys}`)
  return new Set(oversize.map(([id]) => id))
}

export function idOf({ head, key }: StoredDocument): string {
  return documentId(head, parseJson(key))
}

/** Parsing would hide a field that is there twice, so the names are counted too. */
function canonicalText(text: string): string {
  const result = canonical(parseJson(text))
  assert.equal(text.split('":').length, result.split('":').length, `A field is repeated in ${text}`)
  return result
}

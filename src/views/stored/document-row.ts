// How the documents table holds what was last emitted. The key is the code of the HEAD's id, then the HEAD
// record's key code. The value is the document as an `r` event, which in read-delete mode is the very
// message that was emitted and so takes no room of its own. The terms are those of the view's `indexes`.

import { hash } from 'node:crypto'
import { writeChange } from '../../model/change.ts'
import { CODE_END, CODE_TOP, decodeAll, encode } from '../../model/code.ts'
import type { KeyRange } from '../../storage/store.ts'

/** What can be known of a document without reading it. */
export interface DocumentMeta {
  /** Rises when all documents must be emitted again, as after a change of mode. */
  readonly epoch: number
  /** Empty if no version of the document has been small enough to emit. */
  readonly hash: string
  readonly length: number
  /** The current version is too large for us or for a broker, and has an entry in the replay queue. */
  readonly oversize: boolean
}

/** No view has this epoch. It marks a document that a broker has refused, which so counts as not emitted. */
export const UNSENT_EPOCH = 0

/** Nor has any this one. It marks a document that a rebuild has made, and the stream has not been told of. */
export const DRAFT_EPOCH = -1

/** 132 bits, in base64. */
const HASH_LENGTH = 22

const VALUE_START = writeChange({ op: 'r', before: null, after: '' }).length - 1

export function documentKey(headId: string, keyCode: string): string {
  return encode(headId) + keyCode
}

export function headIdIn(key: string): string {
  return decodeAll(key.slice(0, key.indexOf(CODE_END) + 1))[0] as string
}

export function keyCodeIn(key: string): string {
  return key.slice(key.indexOf(CODE_END) + 1)
}

/** The bounds of one HEAD's documents. */
export function documentRange(headId: string): Omit<KeyRange, 'rowsMax'> {
  const prefix = encode(headId)
  return { after: prefix.slice(0, -1), before: prefix + CODE_TOP }
}

export function documentValue(document: string): string {
  return writeChange({ op: 'r', before: null, after: document })
}

export function hashOfValue(value: string): string {
  return hash('sha256', value, 'base64').slice(0, HASH_LENGTH)
}

/** Undefined for a row that only marks a document as too large. */
export function documentIn(value: string | undefined): string | undefined {
  return value ? value.slice(VALUE_START, -1) : undefined
}

export function writeMeta({ epoch, hash, length, oversize }: DocumentMeta): string {
  return `${epoch} ${hash} ${length}${oversize ? ' !' : ''}`
}

export function isDraft(meta: string | undefined): boolean {
  return meta?.startsWith(`${DRAFT_EPOCH} `) ?? false
}

export function readMeta(text: string): DocumentMeta {
  const [epoch, hash = '', length, oversize] = text.split(' ')
  return { epoch: Number(epoch), hash, length: Number(length), oversize: oversize !== undefined }
}

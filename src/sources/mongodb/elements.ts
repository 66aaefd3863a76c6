// Finds the way about raw BSON, which the server has validated.

import { BSONType } from 'mongodb'

/** A value where it lies in a document. */
export interface Element {
  readonly bytes: Buffer
  readonly type: number
  readonly start: number
  readonly end: number
}

/** @param type Read as a signed byte, as `BSONType` has it. */
export function valueEnd(bytes: Buffer, type: number, start: number): number {
  switch (type) {
    case BSONType.null:
    case BSONType.undefined:
    case BSONType.minKey:
    case BSONType.maxKey:
      return start
    case BSONType.bool:
      return start + 1
    case BSONType.int:
      return start + 4
    case BSONType.double:
    case BSONType.long:
    case BSONType.date:
    case BSONType.timestamp:
      return start + 8
    case BSONType.objectId:
      return start + 12
    case BSONType.decimal:
      return start + 16
    case BSONType.object:
    case BSONType.array:
    case BSONType.javascriptWithScope:
      return start + lengthAt(bytes, start)
    case BSONType.string:
    case BSONType.symbol:
    case BSONType.javascript:
      return start + 4 + lengthAt(bytes, start)
    case BSONType.binData:
      return start + 5 + lengthAt(bytes, start)
    case BSONType.dbPointer:
      return start + 16 + lengthAt(bytes, start)
    case BSONType.regex:
      return nameEnd(bytes, nameEnd(bytes, start) + 1) + 1
    default:
      throw new Error(`Unknown BSON type ${type}`)
  }
}

/** One that led backwards would never let a walk end. */
function lengthAt(bytes: Buffer, start: number): number {
  const length = bytes.readUInt32LE(start)
  if (start + length > bytes.length) throw new Error('A BSON value ends beyond its document')
  return length
}

/** Where the NUL is that ends a name. */
export function nameEnd(bytes: Buffer, start: number): number {
  let at = start
  while (bytes[at]) at++
  return at
}

export function asElement(document: Buffer): Element {
  return { bytes: document, type: BSONType.object, start: 0, end: document.length }
}

/** The fields of a document, or the items of an array, in their order. */
export function fieldsOf({ bytes, start, end }: Element): Map<string, Element> {
  const fields = new Map<string, Element>()
  for (let at = start + 4; at < end - 1; ) {
    const type = bytes.readInt8(at)
    const value = nameEnd(bytes, at + 1) + 1
    const name = bytes.toString('utf8', at + 1, value - 1)
    at = valueEnd(bytes, type, value)
    fields.set(name, { bytes, type, start: value, end: at })
  }
  return fields
}

/** The `_id` of a stored document, which the server nearly always puts first. */
export function idOf(document: Element): Element {
  const { bytes } = document
  const first = document.start + 4
  if (bytes.readUInt32BE(first + 1) !== ID_NAME) return fieldsOf(document).get('_id') as Element
  const type = bytes.readInt8(first)
  return { bytes, type, start: first + 5, end: valueEnd(bytes, type, first + 5) }
}

const ID_NAME = Buffer.from('_id\0').readUInt32BE()

export function stringOf({ bytes, start, end }: Element): string {
  return bytes.toString('utf8', start + 4, end - 1)
}

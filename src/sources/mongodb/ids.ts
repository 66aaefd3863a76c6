// An `_id` on its way back to the server, in a query.

import { BSON, BSONType } from 'mongodb'
import { type Element, fieldsOf } from './elements.ts'

/** The document `{ _id }`. */
export function idDocument({ bytes, type, start, end }: Element): Buffer {
  const document = Buffer.alloc(end - start + 10)
  document.writeInt32LE(document.length)
  document.writeInt8(type, 4)
  document.write('_id', 5)
  bytes.copy(document, 9, start, end)
  return document
}

/** What the driver writes as these very bytes. Undefined if there is no such value, as for text that is not UTF-8. */
export function queryValue(id: Element): unknown {
  try {
    const value = driverValue(id)
    return idDocument(id).equals(BSON.serialize({ _id: value })) ? value : undefined
  } catch (error) {
    if (BSON.BSONError.isBSONError(error)) return undefined
    throw error
  }
}

/** Documents become maps, which keep the order of any names. */
function driverValue(element: Element): unknown {
  if (element.type === BSONType.array) return Array.from(fieldsOf(element).values(), driverValue)
  if (element.type === BSONType.object)
    return new Map(Array.from(fieldsOf(element), ([name, field]) => [name, driverValue(field)]))
  return BSON.deserialize(idDocument(element), { promoteValues: false, bsonRegExp: true })._id
}

import { MillraceError } from '../../model/problem.ts'
import type { Chunk, ChunkRequest, Subject } from '../capture/database.ts'
import { asElement, type Element, idOf } from './elements.ts'
import type { Found, Query } from './find.ts'
import { idDocument, queryValue } from './ids.ts'
import { keyText, recordText } from './values.ts'

/** `next` holds the last `_id`, and the mean length of a record, so that little is fetched in vain. */
type Bookmark = [id: string, recordLength: number]

export function chunkQuery(table: Subject, { after, rowsMax, lengthMax }: ChunkRequest): Query {
  const query = { find: table.name, sort: { _id: 1 }, hint: { _id: 1 }, limit: rowsMax }
  if (after === undefined) return query
  const [id, recordLength]: Bookmark = JSON.parse(after)
  const _id = queryValue(idOf(asElement(Buffer.from(id, 'base64'))))
  const limit = Math.min(rowsMax, Math.ceil(lengthMax / recordLength) + 1)
  // The `$gt` of queries finds only values of the same type. That of expressions crosses types, and uses the index.
  return { ...query, filter: { $expr: { $gt: ['$_id', { $literal: _id }] } }, limit }
}

export function chunkOf(table: Subject, query: Query, found: Found, lengthMax: number): Omit<Chunk, 'asOf'> {
  const takes = (field: string): boolean => table.takes(field)
  const keys: string[] = []
  const records: string[] = []
  let length = 0
  for (const document of found.documents) {
    const record = recordText(document, takes)
    const id = idOf(document)
    keys.push(keyText(id))
    records.push(record)
    length += record.length
    if (length > lengthMax && queryValue(id) !== undefined) break
  }
  const isLast = !found.isCut && keys.length === found.documents.length && keys.length < query.limit
  if (isLast) return { keys, records, next: undefined }
  const ids = found.documents.slice(0, keys.length).map(idOf)
  const count = ids.findLastIndex((id) => queryValue(id) !== undefined) + 1
  if (count === 0) throw noBookmark(table, keys[0] as string)
  const bookmark: Bookmark = [
    idDocument(ids[count - 1] as Element).toString('base64'),
    Math.ceil(length / keys.length),
  ]
  return { keys: keys.slice(0, count), records: records.slice(0, count), next: JSON.stringify(bookmark) }
}

function noBookmark(table: Subject, key: string): MillraceError {
  return new MillraceError('failed', {
    code: 'mongodb-id',
    cause: `from ${key.slice(0, 200)} on, a whole chunk of "${table.name}" has ids that no query can name.`,
    fix: 'Give these documents ids without invalid UTF-8, "undefined" or dates beyond the year 275760.',
  })
}

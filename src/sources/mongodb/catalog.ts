import { BSON } from 'mongodb'
import type { Table, TableName } from '../capture/database.ts'
import { unlessRefused } from './failures.ts'
import { collectionOf, type Server } from './server.ts'

/** The server's own collections, those of queryable encryption, and those that `$out` and renames fill. */
const INTERNAL = /^(system\.|enxcol_\.|tmp\.agg_out\.|tmp\w{5}\.(renameCollection|convertToCapped))/

export async function collectionNames(server: Server): Promise<TableName[]> {
  const session = server.startSession()
  try {
    // In this form it needs no privilege of its own.
    const list = { listCollections: 1, nameOnly: true, authorizedCollections: true }
    let { cursor } = await server.command(list, { session })
    let found: Buffer[] = cursor.firstBatch
    while (cursor.id) {
      const more = { getMore: cursor.id, collection: collectionOf(cursor) }
      cursor = (await server.command(more, { session })).cursor
      found = found.concat(cursor.nextBatch)
    }
    return found
      .map((bytes) => BSON.deserialize(bytes, { validation: { utf8: false } }))
      .filter(({ name, type }) => type === 'collection' && !INTERNAL.test(name))
      .map(({ name }): string => name)
      .sort()
      .map((name) => ({ schema: '', name, isAtHand: true }))
  } finally {
    await session.endSession()
  }
}

export async function describeCollections(server: Server, wanted: readonly TableName[]): Promise<Table[]> {
  const present = new Set((await collectionNames(server)).map(({ name }) => name))
  const found = wanted.filter(({ schema, name }) => schema === '' && present.has(name))
  return Promise.all(found.map(({ name }) => describe(server, name)))
}

async function describe(server: Server, name: string): Promise<Table> {
  // Without a query, the count comes from the collection's metadata.
  const counted = await server.command({ count: name }).catch(unlessRefused)
  return {
    schema: '',
    name,
    isAtHand: true,
    // The log tells of every drop and rename.
    identity: '',
    key: ['_id'],
    columns: [{ name: '_id', type: undefined }],
    foreignKeys: [],
    rowsEstimate: counted && Number(counted.n),
    omitsValues: false,
    origin: { db: server.database, collection: name },
  }
}

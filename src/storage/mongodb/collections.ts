import type { Document, UUID } from 'mongodb'
import { CODES, hasCode } from '../../connections/mongodb/errors.ts'
import type { Connection } from './connection.ts'

/** With a `uuid`, a command fails once the name has passed to another collection, or to none. */
export interface Collection {
  readonly name: string
  readonly uuid?: UUID
}

export interface IndexDefinition {
  readonly name: string
  readonly key: Record<string, 1>
  readonly unique?: boolean
  readonly sparse?: boolean
}

export interface IndexOutcome {
  readonly collection: string
  readonly index: string
  /** False if it was there already, under whatever name. */
  readonly created: boolean
}

export function guard({ uuid }: Collection): Document {
  return uuid ? { collectionUUID: uuid } : {}
}

export async function findCollection(connection: Connection, name: string): Promise<Collection | undefined> {
  const { cursor } = await connection.repeatable({ listCollections: 1, filter: { name } })
  const [found] = cursor.firstBatch
  return found && { name, uuid: found.info.uuid }
}

export async function listIndexes(connection: Connection, name: string): Promise<IndexDefinition[]> {
  try {
    return (await connection.repeatable({ listIndexes: name })).cursor.firstBatch
  } catch (error) {
    if (hasCode(error, CODES.namespaceNotFound)) return []
    throw error
  }
}

export async function createCollection(connection: Connection, name: string): Promise<void> {
  await connection.change({ create: name }).catch(ignoring(CODES.namespaceExists))
}

export async function dropCollection(connection: Connection, collection: Collection): Promise<void> {
  await connection
    .change({ drop: collection.name, ...guard(collection) })
    .catch(ignoring(CODES.namespaceNotFound))
}

export async function renameCollection(connection: Connection, from: Collection, to: string): Promise<void> {
  const { database } = connection
  const rename = { renameCollection: `${database}.${from.name}`, to: `${database}.${to}`, ...guard(from) }
  await connection.change(rename, { admin: true })
}

/** An index on the same fields counts, whatever its name. A missing collection is made. */
export async function ensureIndexes(
  connection: Connection,
  collection: Collection,
  wanted: readonly IndexDefinition[],
): Promise<IndexOutcome[]> {
  const present = new Set(
    (await listIndexes(connection, collection.name)).map(({ key }) => JSON.stringify(key)),
  )
  const missing = wanted.filter(({ key }) => !present.has(JSON.stringify(key)))
  if (missing.length > 0)
    await connection.change({ createIndexes: collection.name, indexes: missing, ...guard(collection) })
  return wanted.map((index) => ({
    collection: collection.name,
    index: index.name,
    created: missing.includes(index),
  }))
}

export function ignoring(...codes: number[]): (error: unknown) => void {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error
  }
}

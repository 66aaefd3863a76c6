// What can be wrong with a collection, and the mongosh commands that put it right.

import type { CollectionInfo, IndexDescriptionInfo as Index } from 'mongodb'
import type { Remark, Target } from '../destination.ts'

export const POSITIONS = '_millrace_positions'
export const KEY_INDEX = 'millrace_key'

export interface Description {
  readonly info: CollectionInfo
  readonly indexes: readonly Index[]
}

export const STANDALONE: Remark = {
  code: 'mongodb-standalone',
  cause: 'the server is standalone, so a batch is not written in one transaction, and "_id" is text.',
  fix: 'Start mongod with "--replSet rs0" and run "rs.initiate()" once. One member is enough.',
  warning: true,
}

/** Faults that need no look at the server. */
export function remarksOnNames(table: string, key: readonly string[]): Remark[] {
  const remarks = key
    .filter((column) => /^$|^\$|[.\0]/.test(column))
    .map((column) => ({
      code: 'key-name',
      cause: `MongoDB cannot index the key field ${JSON.stringify(column)}.`,
      fix: 'With "columns", give it a name without "." that does not begin with "$".',
    }))
  if (table === POSITIONS || /^$|[$\0]|^system\.|^\.|\.\.|\.$/.test(table))
    remarks.push({
      code: 'collection-name',
      cause: `a delivery cannot write to a collection named ${JSON.stringify(table)}.`,
      fix: `Choose a "table" without "$" or stray dots, other than "${POSITIONS}" and "system.*".`,
    })
  return remarks
}

/** @param key Empty if it is not known yet. */
export function remarksOn(
  found: Description,
  { method }: Target,
  key: readonly string[],
  database: string,
): Remark[] {
  const { name, type, options } = found.info
  const shell = `db.getSiblingDB(${JSON.stringify(database)}).getCollection(${JSON.stringify(name)})`
  if (type !== 'collection' || options?.capped) {
    const kind = type === 'view' ? 'a view' : `a ${options?.capped ? 'capped' : 'time series'} collection`
    return [
      { code: 'collection-kind', cause: `"${name}" is ${kind}.`, fix: 'Deliver to a plain collection.' },
    ]
  }
  if (method === 'insert')
    return found.indexes
      .filter((index) => index.unique && !isOn(index, ['_id']))
      .map((index) => ({
        code: 'unique-key',
        cause: `the collection "${name}" has the unique index "${index.name}", so a row that repeats its values goes to the replay queue.`,
        fix: `Use "method: upsert", or run in mongosh: ${shell}.dropIndex(${JSON.stringify(index.name)})`,
        warning: true,
      }))
  if (key.length === 0 || isId(key) || found.indexes.some((index) => enforces(index, key))) return []
  const fields = key.map((column) => `${JSON.stringify(column)}: 1`).join(', ')
  // The name keeps it apart from an index on the same fields that is not unique.
  const indexName = JSON.stringify([KEY_INDEX, ...key].join('_'))
  const collation = options?.collation ? ', collation: { locale: "simple" }' : ''
  return [
    {
      code: 'no-unique-key',
      cause: `the collection "${name}" has no unique index on exactly (${key.join(', ')}) that covers all documents and has no collation. An upsert needs one.`,
      fix: `Run in mongosh: ${shell}.createIndex({ ${fields} }, { unique: true, name: ${indexName}${collation} })`,
    },
  ]
}

/** Such a key needs no index of ours. */
export function isId(key: readonly string[]): boolean {
  return key.length === 1 && key[0] === '_id'
}

function isOn(index: Index, columns: readonly string[]): boolean {
  const fields = Object.keys(index.key)
  return fields.length === columns.length && fields.every((field) => columns.includes(field))
}

function enforces(index: Index, key: readonly string[]): boolean {
  const isExact = (index.collation?.locale ?? 'simple') === 'simple'
  return Boolean(index.unique) && !index.partialFilterExpression && isExact && isOn(index, key)
}

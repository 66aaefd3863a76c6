// Which collection holds a table's rows. An exposed collection bears a mark: an empty index that is named
// after its table's home. A collection can have only one, and it survives a rename and a restore.
// Every step is tied to a UUID, so that processes may take these steps at once, and may die between them.

import { MillraceError } from '../../model/problem.ts'
import {
  type Collection,
  createCollection,
  findCollection,
  guard,
  listIndexes,
  renameCollection,
} from './collections.ts'
import type { Connection } from './connection.ts'
import { homeName, type Registration, tablesName } from './layout.ts'

const MARK_FIELD = '_millrace'

/** Undefined if the table has no collection. */
export async function locate(connection: Connection, table: Registration): Promise<Collection | undefined> {
  const home = homeName(connection.prefix, table.id)
  if (table.exposure) {
    // A collection moves only from its exposed name to its home, so looking in this order cannot miss it.
    const holder = await holderOf(connection, table.exposure.name)
    if (holder?.mark === home) return holder
  }
  return findCollection(connection, home)
}

/** Finds or makes the table's collection. An exposed one takes its name from the table that had it. */
export async function place(connection: Connection, table: Registration): Promise<Collection> {
  const home = homeName(connection.prefix, table.id)
  for (;;) {
    const holder = table.exposure ? await holderOf(connection, table.exposure.name) : undefined
    if (holder?.mark === home) return holder
    const atHome = await findCollection(connection, home)
    if (atHome) return atHome
    if (!holder) await createCollection(connection, table.exposure?.name ?? home)
    else if (holder.mark === undefined) await adopt(connection, holder, home)
    else if (holder.mark.replace(/\w+$/, '') !== homeName(connection.prefix, ''))
      throw taken(connection, holder.name, 'belongs to a project with another namespace')
    else if (await outranks(connection, holder.mark, table)) await createCollection(connection, home)
    else await renameCollection(connection, holder, holder.mark)
  }
}

/** A worker that has slept through a rebuild may make its old tables again. */
async function outranks(connection: Connection, mark: string, { exposure }: Registration): Promise<boolean> {
  const id = mark.slice(homeName(connection.prefix, '').length)
  const filter = { id, 'exposure.rank': { $gt: exposure?.rank ?? 0 } }
  const query = { find: tablesName(connection.prefix), filter, hint: { _id: 1 } }
  return (await connection.read(query)).items.length > 0
}

interface Holder extends Collection {
  readonly mark: string | undefined
}

async function holderOf(connection: Connection, name: string): Promise<Holder | undefined> {
  for (let before = await findCollection(connection, name); before; ) {
    const indexes = await listIndexes(connection, name)
    const after = await findCollection(connection, name)
    if (String(after?.uuid) === String(before.uuid))
      return { ...before, mark: indexes.find(({ key }) => MARK_FIELD in key)?.name }
    before = after
  }
  return undefined
}

/** Throws if a collection of this name holds documents that Millrace did not write. */
export async function checkNotForeign(connection: Connection, name: string): Promise<void> {
  const before = await holderOf(connection, name)
  if (!before || before.mark !== undefined || (await isEmpty(connection, before))) return
  // Another process may have marked and filled it meanwhile.
  const now = await holderOf(connection, name)
  if (String(now?.uuid) === String(before.uuid) && now?.mark === undefined)
    throw taken(connection, name, 'holds documents that Millrace did not write')
}

async function isEmpty(connection: Connection, collection: Collection): Promise<boolean> {
  const any = {
    find: collection.name,
    projection: { _id: 1 },
    hint: { _id: 1 },
    limit: 1,
    ...guard(collection),
  }
  return (await connection.repeatable(any)).cursor.firstBatch.length === 0
}

async function adopt(connection: Connection, collection: Collection, mark: string): Promise<void> {
  if (!(await isEmpty(connection, collection))) return checkNotForeign(connection, collection.name)
  const indexes = [{ name: mark, key: { [MARK_FIELD]: 1 }, sparse: true }]
  await connection.change({ createIndexes: collection.name, indexes, ...guard(collection) })
}

function taken(connection: Connection, name: string, why: string): MillraceError {
  return new MillraceError('conflict', {
    place: connection.place,
    code: 'mongodb-collection-taken',
    cause: `the collection "${connection.database}.${name}" ${why}.`,
    fix: 'Use another database or another id, or rename the collection. Millrace fills its own from the streams.',
  })
}

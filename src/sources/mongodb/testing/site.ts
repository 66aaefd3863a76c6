import { type ClientSession, type Db, type Document, MongoClient } from 'mongodb'
import { services, uniqueName } from '../../../storage/testing/services.ts'
import type { Edit, Row, Site } from '../../capture/testing/site.ts'

export interface MongoSite extends Site {
  readonly settings: { type: 'mongodb'; url: string; database: string }
  readonly db: Db
}

/** Its collections keep no images, as is the server's default. */
export async function openSite(url = services().MONGODB_URL as string): Promise<MongoSite> {
  const database = uniqueName()
  const client = new MongoClient(url, { writeConcern: { w: 'majority' }, serverSelectionTimeoutMS: 10_000 })
  const db = client.db(database)
  return {
    db,
    settings: { type: 'mongodb', url, database },
    key: '_id',
    async create(table, rows = []) {
      const collection = await db.createCollection(table)
      if (rows.length > 0) await collection.insertMany(rows.map(documentOf))
    },
    transact: (edits, end = 'commit') =>
      client.withSession(async (session) => {
        session.startTransaction()
        for (const edit of edits) await apply(db, edit, session)
        await (end === 'commit' ? session.commitTransaction() : session.abortTransaction())
      }),
    async truncate(table) {
      await db.dropCollection(table)
      await db.createCollection(table)
    },
    rows: async (table) => (await db.collection(table).find().sort({ _id: 1 }).toArray()).map(rowOf),
    async join() {
      const inOrder = { $sort: { _id: 1 } }
      const $lookup = { from: 'children', localField: '_id', foreignField: 'parent', as: 'children' }
      const pipeline = [inOrder, { $lookup: { ...$lookup, pipeline: [inOrder] } }]
      const parents = await db.collection('parents').aggregate(pipeline).toArray()
      return parents.map((parent) => ({ ...rowOf(parent), children: parent.children.map(rowOf) }))
    },
    async remove() {
      await db.dropDatabase().finally(() => client.close())
    },
  }
}

async function apply(db: Db, edit: Edit, session: ClientSession): Promise<unknown> {
  const collection = db.collection<{ _id: number }>(edit.table)
  const find = (_id: number) => collection.findOne({ _id }, { session })
  if ('insert' in edit)
    return (await find(edit.insert.id)) ?? collection.insertOne(documentOf(edit.insert), { session })
  if ('delete' in edit) return collection.deleteOne({ _id: edit.delete }, { session })
  if ('set' in edit) return collection.updateOne({ _id: edit.id }, { $set: edit.set }, { session })
  // An `_id` cannot change.
  const document = await find(edit.id)
  if (!document || (await find(edit.moveTo))) return undefined
  await collection.deleteOne({ _id: edit.id }, { session })
  return collection.insertOne({ ...document, _id: edit.moveTo }, { session })
}

function documentOf({ id, parent, n, note }: Row): Document & { _id: never } {
  return { _id: id as never, parent, n, note }
}

function rowOf({ _id, parent, n, note }: Document): Row {
  return { id: _id, parent, n, note }
}

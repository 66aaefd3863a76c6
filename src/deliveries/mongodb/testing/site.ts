import { type Db, type Document, MongoClient, ObjectId } from 'mongodb'
import type { JsonObject } from '../../../model/json.ts'
import { services, uniqueName } from '../../../storage/testing/services.ts'
import type { Site } from '../../testing/site.ts'
import { MICROS } from '../documents.ts'
import { jsonOf } from '../values.ts'

export async function openSite(url = services().MONGODB_URL as string): Promise<Site & { readonly db: Db }> {
  const database = uniqueName()
  const client = new MongoClient(url)
  const db = client.db(database)
  return {
    db,
    settings: { type: 'mongodb', url, database },
    rows: async (table) => (await db.collection(table).find().sort({ $natural: 1 }).toArray()).map(recordOf),
    async remove() {
      await db.dropDatabase().finally(() => client.close())
    },
  }
}

/** A document does not say which types were declared, so a Date at midnight is taken for a `date`. */
function recordOf({ [MICROS]: micros, ...document }: Document): JsonObject {
  const fields = Object.entries(document).filter(
    ([, value]) => value !== null && !(value instanceof ObjectId),
  )
  // The microseconds go to the first Date, so give the variation first where a record has several.
  const variation = fields.find(([, value]) => micros !== undefined && value instanceof Date)?.[0]
  return Object.fromEntries(
    fields.map(([name, value]) => {
      if (name === variation) return [name, jsonOf(value, micros)]
      const isDay = value instanceof Date && value.toISOString().endsWith('T00:00:00.000Z')
      return [name, isDay ? value.toISOString().slice(0, 10) : jsonOf(value)]
    }),
  )
}

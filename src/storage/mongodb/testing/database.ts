import { MongoClient } from 'mongodb'
import { services, uniqueName } from '../../testing/services.ts'
import type { MongoSettings } from '../settings.ts'

/** Settings for a database that nobody else uses. */
export function testMongoSettings(): MongoSettings & { readonly database: string } {
  return { type: 'mongodb', url: services().MONGODB_URL as string, database: uniqueName() }
}

export async function removeDatabase({ url, database }: MongoSettings): Promise<void> {
  if (!database) throw new Error('Only a database that the settings name is removed')
  const client = new MongoClient(url)
  try {
    await client.db(database).dropDatabase()
  } finally {
    await client.close()
  }
}

import type { Document } from 'mongodb'
import { newClient } from '../../../connections/mongodb/client.ts'
import { despiteStalls } from '../../../connections/mongodb/stalled.ts'
import { services, uniqueName } from '../../testing/services.ts'
import type { MongoSettings } from '../settings.ts'

/** Settings for a database that nobody else uses. */
export function testMongoSettings(): MongoSettings & { readonly database: string } {
  return { type: 'mongodb', url: services().MONGODB_URL as string, database: uniqueName() }
}

/** A worker that was killed may have left a transaction open, which would hold this up for over a minute. */
export async function removeDatabase({ url, database, namespace }: MongoSettings): Promise<void> {
  if (!database) throw new Error('Only a database that the settings name is removed')
  const { client, appName } = newClient({ url, database }, namespace, { serverSelectionTimeoutMS: 30_000 })
  const command = (document: Document) => client.db('admin').command(document)
  try {
    await despiteStalls({ appName, command }, () => client.db(database).dropDatabase())
  } finally {
    await client.close()
  }
}

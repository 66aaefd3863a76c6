// MongoDB as a replica set of one member, since transactions and change streams need a replica set.

import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { fromCondaForge } from './install.js'
import { HOST } from './ports.js'

const VERSION = '8'
const REPLICA_SET = 'rs0'

/** @type {import('./server.js').Service} */
export const mongodb = {
  portNames: ['main'],

  async install() {
    // Loaded here so that a missing driver fails at once, and not as a server that never answers.
    await import('mongodb')
    return { bin: await fromCondaForge('mongodb', VERSION) }
  },

  async initialise({ folder }) {
    mkdirSync(join(folder, 'data'))
  },

  command: ({ folder, ports, programs }) => [
    ...[join(programs.bin, 'mongod'), '--dbpath', join(folder, 'data'), '--replSet', REPLICA_SET],
    ...['--bind_ip', HOST, '--port', `${ports.main}`, '--nounixsocket', '--quiet'],
    ...['--oplogSize', '512'],
    ...['--setParameter', 'diagnosticDataCollectionEnabled=false'],
    // There is no other member for clients to move to, so a shutdown need not wait for them.
    ...['--setParameter', 'shutdownTimeoutMillisForSignaledShutdown=0'],
  ],

  async probe({ ports }) {
    const { MongoClient } = await import('mongodb')
    const host = `${HOST}:${ports.main}`
    const timeouts = { serverSelectionTimeoutMS: 1000, socketTimeoutMS: 10_000 }
    const client = new MongoClient(`mongodb://${host}`, { directConnection: true, ...timeouts })
    try {
      const admin = client.db('admin')
      const { isWritablePrimary, setName } = await admin.command({ hello: 1 })
      if (!setName)
        await admin.command({ replSetInitiate: { _id: REPLICA_SET, members: [{ _id: 0, host }] } })
      if (!isWritablePrimary) throw new Error('It is not the primary yet.')
    } finally {
      await client.close()
    }
  },

  env: ({ ports }) => ({ MONGODB_URL: `mongodb://${HOST}:${ports.main}/millrace?replicaSet=${REPLICA_SET}` }),
}

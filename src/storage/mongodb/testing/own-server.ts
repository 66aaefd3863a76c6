import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Document, MongoClient } from 'mongodb'
import { onTestFinished } from 'vitest'
import { mongodb } from '../../../../scripts/services/mongodb.js'
import { HOST, pickPorts } from '../../../../scripts/services/ports.js'

export interface OwnServer {
  readonly host: string
  /** Starts it alone, or as a replica set that wants passwords. Resolves once it answers. */
  start(kind: 'standalone' | 'replica set'): Promise<void>
  kill(): Promise<void>
  /** Runs a command on the database `admin`. */
  admin(command: Document, credentials?: string): Promise<Document>
}

/** A server that only one test uses, and that ends with it. */
export async function newOwnServer(): Promise<OwnServer> {
  const [{ bin }, { main: port }] = await Promise.all([mongodb.install(), pickPorts(['main'])])
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  const keyFile = join(folder, 'key')
  const host = `${HOST}:${port}`
  let child: ChildProcess | undefined
  writeFileSync(keyFile, 'onlyfortests', { mode: 0o600 })
  const server: OwnServer = {
    host,
    async start(kind) {
      const options = ['--dbpath', folder, '--bind_ip', HOST, '--port', `${port}`, '--nounixsocket']
      options.push('--wiredTigerCacheSizeGB', '0.25', '--setParameter', 'enableTestCommands=1')
      if (kind === 'replica set') options.push('--replSet', 'own', '--keyFile', keyFile, '--oplogSize', '16')
      child = spawn(join(bin, 'mongod'), options, { stdio: 'ignore' })
      await server.admin({ hello: 1 })
    },
    async kill() {
      if (child?.kill('SIGKILL')) await once(child, 'exit')
      child = undefined
    },
    async admin(command, credentials = '') {
      const client = new MongoClient(`mongodb://${credentials}${host}`, { directConnection: true })
      return client
        .db('admin')
        .command(command)
        .finally(() => client.close())
    },
  }
  onTestFinished(async () => {
    await server.kill()
    rmSync(folder, { recursive: true })
  })
  return server
}

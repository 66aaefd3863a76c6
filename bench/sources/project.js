/** @import { HttpClient } from '../tools/http-client.js' */
import { closeSync, openSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { connected } from '../orders/table.js'
import { hasWork } from '../project.js'
import { isolated } from '../tools/isolated.js'
import { ProjectFolder } from '../tools/project-folder.js'
import { waitFor } from '../tools/timing.js'

export const SOURCE = 'origin'

const ORACLE = import.meta.resolve('./oracle.js')

/** Captures every table of a PostgreSQL database, with the default settings. */
export class SourceProject extends ProjectFolder {
  #url

  /**
   * @param {string} folder
   * @param {string} url
   * @param {import('../tools/project-folder.js').FolderOptions & { views?: object }} options
   */
  constructor(folder, url, { views = {}, ...options }) {
    const settings = [
      `connections: { database: { type: postgres, url: ${JSON.stringify(url)} } }`,
      `sources: { ${SOURCE}: { type: postgres, connection: database } }`,
      `views: ${JSON.stringify(views)}`,
    ]
    super(folder, `${settings.join('\n')}\n`, options)
    this.#url = url
  }

  /** Drops the slot. Nothing is captured from then on, so a check sees only what was measured. */
  detach() {
    return this.command(['detach', SOURCE])
  }

  /**
   * Throws unless the stream has so many messages, and its last record of each key is the table's row.
   * @param {string} table
   * @param {{ key: string, messages: number }} expected
   * @returns {Promise<number>} The number of rows.
   */
  checkStream(table, expected) {
    return this.#check(['read', table], 'checkStream', table, expected)
  }

  /**
   * Throws unless the view's documents are the rows of the query.
   * @param {string} view
   * @param {string} sql
   * @returns {Promise<number>} The number of documents.
   */
  checkView(view, sql) {
    return this.#check(['dump', view], 'checkView', sql)
  }

  async #check(command, check, ...args) {
    const file = join(this.folder, 'output.ndjson')
    const stdout = openSync(file, 'w')
    await this.command(command, { stdout }).finally(() => closeSync(stdout))
    const count = await isolated(ORACLE, check, file, this.#url, ...args)
    rmSync(file)
    return count
  }
}

/**
 * Does the work in a database of its own, which must have no slot in use by the end.
 * @template T
 * @param {import('../../scripts/services/index.js').Servers} servers
 * @param {(url: string) => Promise<T>} work
 */
export async function inNewDatabase({ env }, work) {
  const administer = (sql) => connected(env.POSTGRES_URL, (database) => database.query(sql))
  await administer('CREATE DATABASE captured')
  const result = await work(Object.assign(new URL(env.POSTGRES_URL), { pathname: 'captured' }).href)
  await administer('DROP DATABASE captured WITH (FORCE)')
  return result
}

/**
 * Throws if a stage fails or a record is turned away.
 * @param {HttpClient} client
 */
async function healthyStatus(client) {
  const status = JSON.parse(await client.call('GET', '/v1/status'))
  const faulty = [...status.stages, ...status.streams].find(({ failure, queued }) => failure || queued > 0)
  if (faulty) throw new Error(`Something has failed or was rejected: ${JSON.stringify(faulty)}`)
  return status
}

/**
 * @param {HttpClient} client
 * @param {string} stream
 * @returns {Promise<number>}
 */
export async function messagesIn(client, stream) {
  const { streams } = await healthyStatus(client)
  return streams.find(({ name }) => name === stream).messages
}

/**
 * Waits until what the status has shown is on the disk, as any read does.
 * @param {HttpClient} client
 * @param {string} stream
 */
export function synced(client, stream) {
  return client.call('GET', `/v1/streams/${stream}?limit=1`)
}

/**
 * Waits until every table has been read, and the views have done their work.
 * @param {HttpClient} client
 */
export function snapshotsDone(client) {
  return waitFor('the snapshots to end', async () => {
    const status = await healthyStatus(client)
    const { snapshots = [] } = status.stages.find(({ name }) => name === SOURCE)
    return snapshots.length > 0 && snapshots.every(({ state }) => state === 'done') && !hasWork(status)
  })
}

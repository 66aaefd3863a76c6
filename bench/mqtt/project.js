/** @import { HttpClient } from '../tools/http-client.js' */
/** @import { Broker } from './loads.js' */
import { closeSync, openSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { isolated } from '../tools/isolated.js'
import { ProjectFolder } from '../tools/project-folder.js'
import { waitFor } from '../tools/timing.js'
import { ALL_TOPICS } from './readings.js'

const STORED = import.meta.resolve('./stored.js')
const STREAM = 'readings'

/** The `tables` of each layout. Without any, the broker makes a table for each topic. */
const LAYOUTS = {
  shared: { readings: { topics: ALL_TOPICS } },
  separate: {},
  forwarded: { readings: { topics: ALL_TOPICS, to: STREAM } },
}

/** @typedef {keyof typeof LAYOUTS} Layout */

/** A broker with the default settings. */
export class BrokerProject extends ProjectFolder {
  #layout

  /**
   * @param {string} folder
   * @param {Layout} layout
   * @param {import('../tools/project-folder.js').FolderOptions} options
   */
  constructor(folder, layout, options) {
    super(folder, `mqtt: { port: 0 }\ntables: ${JSON.stringify(LAYOUTS[layout])}\n`, options)
    this.#layout = layout
  }

  /**
   * Does the work against a fresh `millrace run`.
   * @template T
   * @param {string} profileAs
   * @param {(broker: Broker, client: HttpClient) => Promise<T>} work
   */
  brokering(profileAs, work) {
    return this.serving(profileAs, async (client, pid, nextUrl) =>
      work({ port: Number((await nextUrl()).port), pid }, client),
    )
  }

  /**
   * Throws unless the tables, and any stream, hold exactly what was acknowledged. Then deletes the project.
   * @param {readonly number[]} acknowledged
   * @returns {Promise<number>} The number of records.
   */
  async checkAndRemove(acknowledged) {
    const count = await isolated(
      STORED,
      'checkTables',
      join(this.folder, '.millrace', 'tables.db'),
      acknowledged,
    )
    if (this.#layout === 'forwarded') {
      const file = join(this.folder, 'stream.ndjson')
      const stdout = openSync(file, 'w')
      await this.command(['read', STREAM], { stdout }).finally(() => closeSync(stdout))
      await isolated(STORED, 'checkStream', file, acknowledged)
    }
    rmSync(this.folder, { recursive: true })
    return count
  }
}

/** @param {HttpClient} client */
export function allForwarded(client) {
  return waitFor('the table to be forwarded', async () => {
    const { stages } = JSON.parse(await client.call('GET', '/v1/status'))
    const { failure, lag } = stages.find(({ kind }) => kind === 'table')
    if (failure) throw new Error(`The forwarding failed: ${failure}`)
    return lag === 0
  })
}

/** @import { HttpClient } from './tools/http-client.js' */
/** @import { FolderOptions } from './tools/project-folder.js' */
import { closeSync, openSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { STREAMS } from './shop/tables.js'
import { fileOf } from './shop/workload.js'
import { isolated } from './tools/isolated.js'
import { ProjectFolder } from './tools/project-folder.js'

export const VIEW = 'customer360'

/** The shop as a Millrace project. */
export class Project extends ProjectFolder {
  /** The parts of the workload that it has been sent. @type {string[]} */
  parts = []

  /**
   * @param {string} folder
   * @param {FolderOptions & { outsideReaders?: boolean }} options
   */
  constructor(folder, { outsideReaders = false, ...options }) {
    const settings = readFileSync(new URL('shop/millrace.yaml', import.meta.url), 'utf8')
    super(folder, `${settings}    outsideReaders: ${outsideReaders}\n`, options)
  }

  /**
   * One `send` a stream, one after the other.
   * @param {string} part
   * @param {string} [profileAs]
   */
  async send(part, profileAs) {
    const usages = []
    for (const stream of STREAMS) {
      const options = { profileAs: profileAs && `${profileAs}-${stream}` }
      usages.push(await this.command(['send', stream, fileOf(part, stream)], options))
    }
    this.parts.push(part)
    return usages
  }

  /**
   * One `send` a stream, all at the same time.
   * @param {string} part
   */
  sendTogether(part) {
    this.parts.push(part)
    return Promise.all(STREAMS.map((stream) => this.command(['send', stream, fileOf(part, stream)])))
  }

  /**
   * Loads those of the parts that an earlier phase has not.
   * @param {string[]} parts
   */
  async prepare(parts) {
    const missing = parts.filter((part) => !this.parts.includes(part))
    for (const part of missing) await this.send(part)
    if (missing.length > 0) await this.command(['run', '--until-idle'])
  }

  /** Throws unless `dump` gives the join of all that was sent. Returns the number of documents. */
  async check() {
    // `dump` would do any work that is left, outside the time that was measured.
    const state = await this.status()
    if (hasWork(state)) throw new Error(`The view has not caught up: ${JSON.stringify(state)}`)
    const file = join(this.folder, 'dump.ndjson')
    const stdout = openSync(file, 'w')
    await this.command(['dump', VIEW], { stdout }).finally(() => closeSync(stdout))
    const documents = await isolated(
      import.meta.resolve('./shop/oracle.js'),
      'checkDocuments',
      file,
      this.parts,
    )
    rmSync(file)
    return documents
  }
}

/**
 * Prepares a request that waits for the view. Calling the result sends it, and throws unless all went in.
 * @param {HttpClient} client
 * @param {import('./shop/requests.js').Post} post
 */
export function preparePost(client, { stream, count, body }) {
  const request = client.encode('POST', `/v1/streams/${stream}?wait=true`, body)
  return async () => {
    const reply = await client.send(request)
    const { accepted, behind } = JSON.parse(reply.body)
    if (reply.status === 200 && accepted === count && !behind) return
    throw new Error(`Posting ${count} to ${stream} answered ${reply.status}: ${reply.body}`)
  }
}

/** @param {{ stages: { lag: number, busy: boolean }[] }} status */
export function hasWork({ stages }) {
  return stages.some(({ lag, busy }) => lag > 0 || busy)
}

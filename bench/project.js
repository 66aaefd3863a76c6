/** @import { Usage } from './tools/command.js' */
import { once } from 'node:events'
import {
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { STREAMS } from './shop/tables.js'
import { fileOf } from './shop/workload.js'
import { startCommand } from './tools/command.js'
import { HttpClient } from './tools/http-client.js'
import { isolated } from './tools/isolated.js'

export const VIEW = 'customer360'

/** The shop as a Millrace project, driven as a user would: by commands and over HTTP. */
export class Project {
  /** The parts of the workload that it has been sent. @type {string[]} */
  parts = []
  #folder
  #options

  /**
   * @param {string} folder
   * @param {{ log?: object, store?: object, cacheSize?: string, outsideReaders?: boolean, profile?: string, signal: AbortSignal }} options
   */
  constructor(folder, options) {
    this.#folder = folder
    this.#options = options
    const settings = readFileSync(new URL('shop/millrace.yaml', import.meta.url), 'utf8')
    const { log = {}, store, cacheSize, outsideReaders = false } = options
    const storage = `log: ${JSON.stringify(log)}\nstore: ${JSON.stringify({ ...store, cacheSize })}\n`
    mkdirSync(folder, { recursive: true })
    writeFileSync(
      join(folder, 'millrace.yaml'),
      `${storage}${settings}    outsideReaders: ${outsideReaders}\n`,
    )
  }

  /**
   * @param {string[]} args
   * @param {{ profileAs?: string, stdout?: number }} options
   */
  command(args, options = {}) {
    return this.#start(args, options).ended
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
   * Loads those of the parts that an earlier phase has not.
   * @param {string[]} parts
   */
  async prepare(parts) {
    const missing = parts.filter((part) => !this.parts.includes(part))
    for (const part of missing) await this.send(part)
    if (missing.length > 0) await this.command(['run', '--until-idle'])
  }

  /**
   * Does the work against a fresh `millrace run`.
   * @template T
   * @param {string} profileAs
   * @param {(client: HttpClient) => Promise<T>} work
   * @returns {Promise<{ result: T, usage: Usage }>}
   */
  async serving(profileAs, work) {
    const server = this.#start(['run', '--port', '0'], { profileAs })
    const died = server.ended.then(() => Promise.reject(new Error('millrace run ended by itself.')))
    const [listening] = await Promise.race([once(createInterface(server.stdout), 'line'), died])
    const client = new HttpClient(new URL(listening.split(' ').at(-1)))
    const result = await Promise.race([work(client), died])
    client.close()
    server.stop()
    return { result, usage: await server.ended }
  }

  /** Throws unless `dump` gives the join of all that was sent. Returns the number of documents. */
  async check() {
    // `dump` would do any work that is left, outside the time that was measured.
    const status = this.#start(['status', '--json'], {})
    const [state] = await Promise.all([json(status.stdout), status.ended])
    if (hasWork(state)) throw new Error(`The view has not caught up: ${JSON.stringify(state)}`)
    const file = join(this.#folder, 'dump.ndjson')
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

  diskBytes() {
    const data = join(this.#folder, '.millrace')
    const names = readdirSync(data, { recursive: true })
    return names.reduce((sum, name) => sum + statSync(join(data, name)).size, 0)
  }

  #start(args, { profileAs, stdout }) {
    const { profile, signal } = this.#options
    const profileFolder = profile && profileAs && join(profile, profileAs)
    return startCommand(args, { cwd: this.#folder, signal, stdout, profileFolder })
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

// The life of one server, whatever its kind. Its folder holds state.json, server.log and its data.

import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { readJson, writeJson } from './files.js'
import { HOST, isFree, pickPorts } from './ports.js'
import { childrenOf, end, isRunning, lastLines, launch, POLL_MS, ServiceError } from './processes.js'

/** @typedef {import('./processes.js').RunOptions} RunOptions */
/** @typedef {import('./processes.js').KnownProcess} KnownProcess */

/**
 * @typedef {object} Setup
 * @property {string} folder
 * @property {Record<string, number>} ports
 * @property {string} password For an account that has power over the machine's files.
 * @property {Record<string, string>} programs What `install` gave.
 */

/**
 * @typedef {object} Service
 * @property {string[]} portNames
 * @property {() => Promise<Record<string, string>>} install
 * @property {(setup: Setup) => Promise<void>} initialise Makes `data` in the folder, or a link of that name.
 * @property {(setup: Setup) => string[]} command Stays in the foreground.
 * @property {(setup: Setup) => RunOptions | Promise<RunOptions>} [runOptions]
 * @property {(setup: Setup) => Promise<unknown>} probe Rejects until clients can use the server.
 * @property {(setup: Setup) => Record<string, string>} env
 * @property {NodeJS.Signals} [stopSignal] For a clean shutdown, if not SIGTERM.
 * @property {NodeJS.Signals} [discardSignal] For when the data no longer matters, if not SIGKILL.
 */

const START_TIMEOUT_MS = 180_000

/** Callers hold the server's lock while they change it. */
export class Server {
  /**
   * @param {Service} service
   * @param {string} folder
   */
  constructor(service, folder) {
    this.service = service
    this.folder = folder
    this.logFile = join(folder, 'server.log')
    this.stateFile = join(folder, 'state.json')
  }

  /** @returns {{ ports?: Setup['ports'], password?: string, process?: KnownProcess, env?: object }} */
  get state() {
    return readJson(this.stateFile) ?? {}
  }

  /** Nothing unless it runs. */
  get pid() {
    const known = this.state.process
    return isRunning(known) ? known.pid : undefined
  }

  async start() {
    const { service, folder } = this
    const programs = await service.install()
    const ports = this.state.ports ?? (await pickPorts(service.portNames))
    const password = this.state.password ?? randomUUID()
    const setup = { folder, ports, password, programs }
    if (!this.state.ports) {
      await this.erase()
      mkdirSync(folder, { recursive: true })
      await service.initialise(setup)
      writeJson(this.stateFile, { ports, password })
    }
    if (!this.pid) {
      await requireFree(ports)
      if (existsSync(this.logFile)) renameSync(this.logFile, join(folder, 'previous.log'))
      const options = { cwd: folder, ...(await service.runOptions?.(setup)) }
      const known = await launch(service.command(setup), this.logFile, options)
      writeJson(this.stateFile, { ports, password, process: known })
    }
    await this.#waitForAnswer(setup)
    writeJson(this.stateFile, { ...this.state, env: service.env(setup) })
  }

  async stop({ kill = false } = {}) {
    await this.#end(kill ? 'SIGKILL' : (this.service.stopSignal ?? 'SIGTERM'))
  }

  /** Ends the server, deletes its data and forgets its ports. */
  async erase() {
    await this.#end(this.service.discardSignal ?? 'SIGKILL')
    const data = join(this.folder, 'data')
    rmSync(this.stateFile, { force: true })
    if (existsSync(data)) rmSync(realpathSync(data), { recursive: true, maxRetries: 5 })
    rmSync(this.folder, { recursive: true, force: true })
  }

  /** @param {NodeJS.Signals} signal */
  async #end(signal) {
    const known = this.state.process
    const children = childrenOf(known)
    await end(known, signal)
    // A busy child of a killed server would live on, and keep the next one from starting.
    await Promise.all(children.map((child) => end(child, 'SIGKILL')))
  }

  /** @param {Setup} setup */
  async #waitForAnswer(setup) {
    const deadline = performance.now() + START_TIMEOUT_MS
    for (;;) {
      try {
        return await this.service.probe(setup)
      } catch (error) {
        if (!this.pid) throw this.#failure('It ended while starting.')
        if (performance.now() > deadline) {
          throw this.#failure(`It did not answer within ${START_TIMEOUT_MS / 1000} s: ${error.message}`)
        }
      }
      await sleep(POLL_MS)
    }
  }

  /** @param {string} cause */
  #failure(cause) {
    return new ServiceError(
      `${cause}\nThe end of ${this.logFile}:\n${lastLines(readFileSync(this.logFile, 'utf8'))}`,
    )
  }
}

/** @param {Setup['ports']} ports */
async function requireFree(ports) {
  for (const port of Object.values(ports)) {
    if (await isFree(port)) continue
    throw new ServiceError(
      `Its port, ${HOST}:${port}, is taken. End the program that holds it, ` +
        'or use `npm run services reset NAME` to delete the data and choose new ports.',
    )
  }
}

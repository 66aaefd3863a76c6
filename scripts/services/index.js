// Real servers on loopback, for tests and the benchmark. Each folder holds an independent set of them.

import { spawn } from 'node:child_process'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { readJson, withLock, writeJson } from './files.js'
import { kafka } from './kafka.js'
import { mongodb } from './mongodb.js'
import { mysql } from './mysql.js'
import { postgres } from './postgres.js'
import { ServiceError } from './processes.js'
import { Server } from './server.js'

const SERVICES = { kafka, mongodb, postgres, mysql }

export const NAMES = Object.keys(SERVICES)

export class Servers {
  #folder
  #watchdog

  /** @param {string} folder */
  constructor(folder) {
    this.#folder = resolve(folder)
  }

  /**
   * The content of env.json: the addresses of the servers that are up.
   * @returns {Record<string, string>}
   */
  get env() {
    return readJson(join(this.#folder, 'env.json')) ?? {}
  }

  /** @param {string} name */
  status(name) {
    const { pid, state, logFile } = this.#server(name)
    return { pid, ports: Object.values(state.ports ?? {}), logFile }
  }

  /**
   * Installs what is missing, starts what does not run, and resolves once all of them answer.
   * @param {string | string[]} names
   */
  up(names) {
    return this.#change(names, (server) => server.start())
  }

  /**
   * Keeps the data and the ports, for a later `up`.
   * @param {string | string[]} names
   * @param {{ kill?: boolean }} [options]
   */
  down(names, options) {
    return this.#change(names, (server) => server.stop(options))
  }

  /**
   * @param {string | string[]} names
   * @param {{ kill?: boolean }} [options]
   */
  restart(names, options) {
    return this.#change(names, async (server) => {
      await server.stop(options)
      await server.start()
    })
  }

  /**
   * Ends the servers and deletes their data.
   * @param {string | string[]} names
   */
  reset(names) {
    return this.#change(names, (server) => server.erase())
  }

  /** Ends every server of the folder and deletes its data. */
  async stop() {
    await this.reset(NAMES)
    this.#watchdog?.kill()
  }

  /** Has the servers stopped when this process ends, even if it is killed. */
  stopOnExit() {
    const script = fileURLToPath(new URL('watchdog.js', import.meta.url))
    const stdio = ['pipe', 'ignore', 'ignore']
    this.#watchdog = spawn(process.execPath, [script, this.#folder], { detached: true, stdio })
    this.#watchdog.unref()
  }

  /** @param {string} name */
  #server(name) {
    if (!NAMES.includes(name)) {
      throw new ServiceError(`There is no service "${name}". Choose from: ${NAMES.join(', ')}.`)
    }
    return new Server(SERVICES[name], join(this.#folder, name))
  }

  /**
   * Changes the servers side by side. One that fails does not hold up the others.
   * @param {string | string[]} names
   * @param {(server: Server) => Promise<void>} change
   */
  async #change(names, change) {
    const servers = [...new Set([names].flat())].map((name) => [name, this.#server(name)])
    const failures = []
    await Promise.all(
      servers.map(async ([name, server]) => {
        await withLock(this.#folder, name, () => change(server)).catch((error) => {
          failures.push(`${name}: ${error instanceof ServiceError ? error.message : error.stack}`)
        })
        await withLock(this.#folder, 'env', () => this.#writeEnv())
      }),
    )
    if (failures.length > 0) throw new ServiceError(failures.join('\n'))
  }

  #writeEnv() {
    const running = NAMES.map((name) => this.#server(name)).filter((server) => server.pid)
    writeJson(join(this.#folder, 'env.json'), Object.assign({}, ...running.map(({ state }) => state.env)))
  }
}

/**
 * Starts servers that only the caller uses, and that it may therefore restart or kill.
 * Call `stop` before deleting the folder, which is the only record of them.
 * @param {{ folder: string, names?: string[] }} options
 */
export async function startServers({ folder, names = NAMES }) {
  const servers = new Servers(folder)
  servers.stopOnExit()
  try {
    await servers.up(names)
  } catch (error) {
    await servers.stop()
    throw error
  }
  return servers
}

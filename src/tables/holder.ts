import { randomUUID } from 'node:crypto'
import { mkdir, readFile, writeFile } from 'node:fs/promises'
import { hostname } from 'node:os'
import { join, resolve } from 'node:path'
import { MillraceError } from '../model/problem.ts'
import { awaitLease } from '../runtime/await-lease.ts'
import { Bell } from '../runtime/bell.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { NOT_FOR_OTHERS } from '../storage/sqlite/modes.ts'
import type { Storage } from '../storage/storage.ts'

export interface HolderSettings {
  /** Whether several workers may use the store. */
  readonly shared: boolean
  readonly tablesWorker: string | undefined
}

/** Either is enough to know the holder again: a folder may be emptied, or mounted on another host. */
interface Claim {
  readonly place: string
  readonly token: string
}

const CLAIMS = { name: 'tables-holder' }
const CLAIM_KEY = 'holder'
const TOKEN_FILE = 'tables.claim'

/**
 * Decides whether the tables are in this process's data folder. In a cluster they are on the worker that the project
 * names, or else on the first that ran with them.
 */
export class Holder {
  readonly #settings: HolderSettings
  readonly #folder: string
  readonly #runtime: Runtime
  #claim: Claim | undefined

  constructor(settings: HolderSettings, folder: string, runtime: Runtime) {
    this.#settings = settings
    this.#folder = folder
    this.#runtime = runtime
  }

  /** Undefined if they are here. */
  async objection(): Promise<MillraceError | undefined> {
    const { shared, tablesWorker } = this.#settings
    if (!shared) return undefined
    if (tablesWorker !== undefined) {
      const name = process.env.MILLRACE_WORKER || hostname()
      const fix = `Ask that worker. If this is meant to be it, set MILLRACE_WORKER=${tablesWorker}.`
      return name === tablesWorker ? undefined : elsewhere(`"${tablesWorker}", and this is "${name}"`, fix)
    }
    // A command claims nothing, as it may be run on any machine.
    this.#claim ??= (await this.#stored()) ?? (this.#runtime.isStarted ? await this.#stake() : undefined)
    const claim = this.#claim
    if (!claim || claim.place === placeOf(this.#folder) || claim.token === (await this.#token()))
      return undefined
    const fix = 'Ask that worker. To move the tables, name another as store.tablesWorker.'
    return elsewhere(`whose data is at ${claim.place}`, fix)
  }

  #token(): Promise<string | undefined> {
    return readFile(join(this.#folder, TOKEN_FILE), 'utf8').catch(() => undefined)
  }

  async #stored(): Promise<Claim | undefined> {
    const [row] = await (await this.#runtime.storage.store.table(CLAIMS)).get([CLAIM_KEY])
    return row && JSON.parse(row.value)
  }

  async #stake(): Promise<Claim> {
    const { storage, clock } = this.#runtime
    const lease = await awaitLease(storage, new Bell(clock), CLAIMS.name, new AbortController().signal)
    try {
      return (await this.#stored()) ?? (await stakeClaim(this.#folder, storage))
    } finally {
      await lease?.release()
    }
  }
}

/** Makes a data folder the one that holds the tables. */
export async function stakeClaim(folder: string, storage: Storage): Promise<Claim> {
  const claim = { place: placeOf(folder), token: randomUUID() }
  await mkdir(folder, { recursive: true, mode: NOT_FOR_OTHERS.folder })
  await writeFile(join(folder, TOKEN_FILE), claim.token, { mode: NOT_FOR_OTHERS.file })
  const table = await storage.store.table(CLAIMS)
  await storage.commit({ writes: [{ table, key: CLAIM_KEY, value: JSON.stringify(claim) }], messages: [] })
  return claim
}

function placeOf(folder: string): string {
  return `${hostname()}:${resolve(folder)}`
}

function elsewhere(worker: string, fix: string): MillraceError {
  const cause = `the integration tables are on the worker ${worker}.`
  return new MillraceError('conflict', { code: 'tables-elsewhere', cause, fix })
}

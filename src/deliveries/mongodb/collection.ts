import type { Binary } from 'mongodb'
import { CODES, hasCode } from '../../connections/mongodb/errors.ts'
import { Outage, type Remark, stopAtFault, strayKey, type Target } from '../destination.ts'
import { change } from './commands.ts'
import { type Description, isId, KEY_INDEX, remarksOn, remarksOnNames, STANDALONE } from './remarks.ts'
import type { Server } from './server.ts'

/** Looks at a delivery's collection, and makes it if it is missing. */
export class Collection {
  readonly #server: Server
  readonly #target: Target
  readonly #declaredKey: readonly string[]
  #found: Description | undefined

  constructor(server: Server, target: Target) {
    this.#server = server
    this.#target = target
    this.#declaredKey = target.method === 'upsert' ? target.key : []
  }

  async inspect(): Promise<Remark[]> {
    const { table, method } = this.#target
    const key = this.#declaredKey
    const misnamed = remarksOnNames(table, key)
    if (misnamed.length > 0) return misnamed
    const found = await this.#describe()
    return [
      ...(found ? this.#remarksOn(found, key) : []),
      ...(method === 'insert' && !this.#server.hasTransactions ? [STANDALONE] : []),
    ]
  }

  /**
   * Makes sure that the collection can take the rows, and tells its UUID. Only the first call asks the server.
   * @param keys The columns of each kind of key among the rows. An insert gives one empty list.
   */
  async prepare(keys: readonly (readonly string[])[]): Promise<Binary | undefined> {
    for (const key of keys) {
      this.requireIndexable(key)
      this.#found ??= (await this.#describe()) ?? (await this.#make(key))
      stopAtFault(this.#remarksOn(this.#found, this.#declaredKey))
      refuseAtFault(this.#remarksOn(this.#found, key))
    }
    return this.#found?.info.info?.uuid
  }

  requireIndexable(key: readonly string[]): void {
    const { table } = this.#target
    stopAtFault(remarksOnNames(table, this.#declaredKey))
    refuseAtFault(remarksOnNames(table, key))
  }

  #remarksOn(found: Description, key: readonly string[]): Remark[] {
    return remarksOn(found, this.#target, key, this.#server.db.databaseName)
  }

  async #describe(): Promise<Description | undefined> {
    const { db } = this.#server
    const name = this.#target.table
    const [info] = await db.listCollections({ name }, { nameOnly: false }).toArray()
    return info && { info, indexes: info.type === 'collection' ? await db.collection(name).indexes() : [] }
  }

  async #make(key: readonly string[]): Promise<Description> {
    const { table } = this.#target
    if (key.length === 0 || isId(key)) await makeCollection(this.#server, table)
    else {
      // This makes the collection and its index in one step, so no crash or other writer comes between them.
      const index = { key: new Map(key.map((column) => [column, 1])), name: KEY_INDEX, unique: true }
      await change(this.#server, { createIndexes: table, indexes: [index] })
    }
    const made = await this.#describe()
    if (!made) throw new Outage('Schema', `the collection "${table}" was dropped, and will be made again.`)
    return made
  }
}

export async function makeCollection(server: Server, name: string): Promise<void> {
  try {
    await change(server, { create: name })
  } catch (error) {
    if (!hasCode(error, CODES.namespaceExists)) throw error
  }
}

function refuseAtFault(remarks: readonly Remark[]): void {
  const fault = remarks.find(({ warning }) => !warning)
  if (fault) throw strayKey(fault)
}

import { setImmediate } from 'node:timers/promises'
import type { Clock } from '../../model/clock.ts'
import type { Message } from '../../model/message.ts'
import type { Commit } from '../storage.ts'
import type { Table, Write } from '../store.ts'
import type { PackedBlock } from './block.ts'
import type { Database } from './database.ts'
import { Packer } from './packer.ts'
import type { SqliteLog } from './sqlite-log.ts'
import type { SqliteTable } from './sqlite-table.ts'

interface Waiting {
  readonly writes: readonly Write[]
  readonly packing: Promise<unknown>
  /** Set once the messages are packed. */
  blocks?: readonly PackedBlock[]
  resolve(): void
  reject(error: unknown): void
}

/** Applies commits in the order of their calls. Those that arrive together share a transaction. */
export class Committer {
  readonly #database: Database
  readonly #log: SqliteLog
  readonly #clock: Clock
  /** The next commits wait for it. */
  readonly #afterCommit: () => Promise<void>
  readonly #packer = new Packer()
  readonly #queue: Waiting[] = []
  #draining: Promise<void> | undefined

  constructor(database: Database, log: SqliteLog, clock: Clock, afterCommit: () => Promise<void>) {
    this.#database = database
    this.#log = log
    this.#clock = clock
    this.#afterCommit = afterCommit
  }

  commit({ writes, messages }: Commit): Promise<void> {
    return new Promise((resolve, reject) => {
      const areAddressed = writes.some(({ value }) => typeof value === 'object' && value !== null)
      const packing = this.#packer
        .pack(messages, areAddressed)
        .then((blocks) => (waiting.blocks = blocks), reject)
      const waiting: Waiting = { writes, packing, resolve, reject }
      this.#queue.push(waiting)
      this.#draining ??= this.#drain()
    })
  }

  foresee(messages: readonly Message[]): void {
    this.#packer.foresee(messages)
  }

  /** Completes the commits under way. */
  async close(): Promise<void> {
    await this.#draining
    await this.#packer.close()
  }

  async #drain(): Promise<void> {
    for (let first = this.#queue[0]; first; first = this.#queue[0]) {
      await first.packing
      await setImmediate()
      const ready = this.#queue.findIndex(({ blocks }) => !blocks)
      if (ready === 0) this.#queue.shift()
      else await this.#applyTogether(this.#queue.splice(0, ready === -1 ? this.#queue.length : ready))
    }
    this.#draining = undefined
  }

  async #applyTogether(group: readonly Waiting[]): Promise<void> {
    try {
      await this.#database.write(() => {
        for (const waiting of group) this.#apply(waiting)
      })
    } catch (error) {
      // One bad commit must not fail those that it happened to travel with.
      if (group.length === 1) group[0]?.reject(error)
      else for (const waiting of group) await this.#applyTogether([waiting])
      return
    }
    for (const { resolve } of group) resolve()
    // Housekeeping that fails is tried again after the next commit, which reports a broken disk itself.
    await this.#afterCommit().catch(() => {})
  }

  #apply({ writes, blocks = [] }: Waiting): void {
    const timeMs = this.#clock.nowMs()
    const firstAddresses = blocks.map((block) => this.#log.append(block, timeMs))
    let addresses: Map<Message, number> | undefined
    const shared = new Set<string>()
    const addressOf = (message: Message): number => {
      shared.add(message.stream)
      addresses ??= addressesOf(blocks, firstAddresses)
      const address = addresses.get(message)
      if (address === undefined) throw new Error('A row refers to a message that is not in its commit')
      return address
    }
    for (const [table, ofTable] of byTable(writes)) (table as SqliteTable).writer.apply(ofTable, addressOf)
    for (const stream of shared) this.#log.markShared(stream)
  }
}

function addressesOf(
  blocks: readonly PackedBlock[],
  firstAddresses: readonly number[],
): Map<Message, number> {
  const addresses = new Map<Message, number>()
  for (const [number, { messages }] of blocks.entries()) {
    for (const [index, message] of messages.entries())
      addresses.set(message, (firstAddresses[number] as number) + index)
  }
  return addresses
}

/** Keeps each table's writes in order, also when they come through several handles. */
function byTable(writes: readonly Write[]): [Table, Write[]][] {
  const groups = new Map<string, [Table, Write[]]>()
  for (const write of writes) {
    const group = groups.get(write.table.name)
    if (group) group[1].push(write)
    else groups.set(write.table.name, [write.table, [write]])
  }
  return [...groups.values()]
}

import { randomUUID } from 'node:crypto'
import type { Logger } from '../../model/logger.ts'
import type { Lease } from '../storage.ts'
import type { Connection } from './connection.ts'

const LEASE_MS = 6000
const RENEW_EVERY_MS = 1500

/** Leases that run out by the server's clock, unless their holders renew them. */
export class Leases {
  readonly #connection: Connection
  readonly #logger: Logger
  readonly #collection: string
  readonly #held = new Set<Lease>()

  constructor(connection: Connection, logger: Logger) {
    this.#connection = connection
    this.#logger = logger
    this.#collection = `${connection.prefix}leases`
  }

  async take(name: string): Promise<Lease | undefined> {
    const holder = randomUUID()
    if (!(await this.#hold(name, holder))) return undefined
    let renewing: Promise<void> | undefined
    let isLost = false
    const renew = async (): Promise<void> => {
      // After an outage the next renewal takes the lease again, if nobody else has.
      const isHeld = await this.#hold(name, holder).catch(() => !isLost)
      if (!isHeld && !isLost)
        this.#logger.warn({ lease: name }, 'A lease ran out, and another process took it')
      isLost = !isHeld
      renewing = undefined
    }
    const timer = setInterval(() => {
      renewing ??= renew()
    }, RENEW_EVERY_MS).unref()
    const lease: Lease = {
      release: async () => {
        if (!this.#held.delete(lease)) return
        clearInterval(timer)
        await renewing
        const deletes = [{ q: { _id: name, holder }, limit: 1 }]
        // If the server cannot be told, the lease runs out.
        await this.#connection.change({ delete: this.#collection, deletes }).catch(() => {})
      },
    }
    this.#held.add(lease)
    return lease
  }

  async isHeld(name: string): Promise<boolean> {
    const filter = { _id: name, $expr: { $gt: ['$until', '$$NOW'] } }
    return (await this.#connection.read({ find: this.#collection, filter })).items.length > 0
  }

  async releaseAll(): Promise<void> {
    await Promise.all([...this.#held].map((lease) => lease.release()))
  }

  /** Takes or prolongs the lease, unless it is somebody else's. */
  async #hold(name: string, holder: string): Promise<boolean> {
    const isOpen = { $or: [{ $eq: ['$holder', holder] }, { $lte: ['$until', '$$NOW'] }] }
    const taken = { _id: '$_id', holder, until: { $add: ['$$NOW', LEASE_MS] } }
    const { value } = await this.#connection.change({
      findAndModify: this.#collection,
      query: { _id: name },
      update: [{ $replaceWith: { $cond: [isOpen, taken, '$$ROOT'] } }],
      upsert: true,
      new: true,
    })
    return value.holder === holder
  }
}

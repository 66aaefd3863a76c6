import { encode } from '../model/code.ts'
import { findPages } from '../storage/paging.ts'
import type { Row, Store, Table, Write } from '../storage/store.ts'
import { addressKey } from './content/address.ts'
import { digestOf } from './digest.ts'
import type { Medium, SendRef } from './topics.ts'

const BY_EXPIRY = 0
const BY_PERSON = 1
const PAGE_ROWS = 2048

export interface Note {
  readonly key: string
  readonly value: string
  readonly expiresMs: number
  /** The key of the person that it tells of, so that erasing them removes it. */
  readonly person?: string | undefined
}

/** Small facts that expire, such as previews and the ids that providers give to messages. */
export class Notes {
  readonly table: Table

  private constructor(table: Table) {
    this.table = table
  }

  static async open(store: Store): Promise<Notes> {
    return new Notes(
      await store.table({ name: 'journeys/notes', indexes: [{ multi: false }, { multi: false }] }),
    )
  }

  put({ key, value, expiresMs, person }: Note): Write {
    return { table: this.table, key, value, terms: [encode(expiresMs), person ?? null] }
  }

  /** The sends that these keys, from `receiptKey` or `lastSendKey`, stand for. */
  async sends(keys: readonly string[]): Promise<(SendRef | undefined)[]> {
    return (await this.table.get(keys)).map((row) => row && JSON.parse(row.value))
  }

  /** Removes some of those that have expired. */
  async expire(nowMs: number): Promise<Write[]> {
    const [found] = await this.table.find(BY_EXPIRY, [{ from: encode(0), to: encode(nowMs) }], PAGE_ROWS)
    return this.#removals(found?.rows ?? [])
  }

  async erase(person: string): Promise<Write[]> {
    const writes: Write[] = []
    for await (const rows of findPages(this.table, BY_PERSON, person, PAGE_ROWS))
      writes.push(...this.#removals(rows))
    return writes
  }

  #removals(rows: readonly Row[]): Write[] {
    return rows.map(({ key }) => ({ table: this.table, key, value: null }))
  }
}

/** Of the send that a provider gave this id. The engine notes it with the send's outcome. */
export function receiptKey(connection: string, receipt: string): string {
  return `receipt/${digestOf(`${connection}\n${receipt}`)}`
}

/** Of the latest SMS to a number, which a reply is taken to answer. */
export function lastSendKey(medium: Medium, address: string): string {
  return `last/${digestOf(`${medium}\n${addressKey(medium, address)}`)}`
}

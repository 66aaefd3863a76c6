import type { Message } from '../../model/message.ts'
import type { Commit } from '../storage.ts'
import type { Store, Table, Write } from '../store.ts'

/** A message whose payload is the value of a row, and is not stored a second time. */
interface Reference extends Omit<Message, 'payload'> {
  readonly row: readonly [table: string, key: string]
}

/** The messages of one shard's last commit. They are stored with it, and published after it. */
export class Outbox {
  readonly #store: Store
  readonly #table: Table
  readonly #key: string
  #mayHold = true

  constructor(store: Store, table: Table, key: string) {
    this.#store = store
    this.#table = table
    this.#key = key
  }

  /** The writes that put a commit's messages in place of the last one's. */
  replace({ writes, messages }: Commit): Write[] {
    const place = { table: this.#table, key: this.#key }
    const mayHold = this.#mayHold
    this.#mayHold = messages.length > 0
    if (messages.length === 0) return mayHold ? [{ ...place, value: null }] : []
    const rows = rowsByMessage(writes)
    const entries = messages.map((message): Message | Reference => {
      const row = rows.get(message)
      if (!row) return message
      const { stream, key, headers, partitionKey } = message
      return { stream, key, headers, partitionKey, row }
    })
    return [{ ...place, value: JSON.stringify(entries) }]
  }

  /** Rows are as their commit left them, since an owner writes nothing more until it has published. */
  async read(): Promise<Message[]> {
    const [stored] = await this.#table.get([this.#key])
    const entries: (Message | Reference)[] = stored ? JSON.parse(stored.value) : []
    const references = entries.filter((entry) => 'row' in entry)
    const payloads = new Map<Reference, string | undefined>()
    for (const name of new Set(references.map(({ row }) => row[0]))) {
      const ofTable = references.filter(({ row }) => row[0] === name)
      const rows = await (await this.#store.table({ name })).get(ofTable.map(({ row }) => row[1]))
      for (const [index, reference] of ofTable.entries()) payloads.set(reference, rows[index]?.value)
    }
    return entries.flatMap((entry) => {
      if (!('row' in entry)) return [entry]
      const { row: _, ...message } = entry
      const payload = payloads.get(entry)
      return payload === undefined ? [] : [{ ...message, payload }]
    })
  }
}

/** The rows that hold a message at the end of these writes. A table with indexes cannot be opened by name alone. */
function rowsByMessage(writes: readonly Write[]): Map<Message, Reference['row']> {
  const rows = new Map<Message, Reference['row']>()
  const held = new Map<string, Map<string, Message>>()
  for (const write of writes) {
    const { table, key, value } = write
    const replaced = held.get(table.name)?.get(key)
    if (replaced) rows.delete(replaced)
    if (value === null || typeof value === 'string' || write.terms?.length) continue
    rows.set(value, [table.name, key])
    held.set(table.name, (held.get(table.name) ?? new Map()).set(key, value))
  }
  return rows
}

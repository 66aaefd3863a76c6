import type { Row } from '../../bench/shop/tables.js'

interface Emitted {
  readonly key: string | null
  readonly payload: string | null
}

type Versioned = Row & { readonly version: number }

/** Folds the shop's output topic by key, and notes each message that takes a document back in time. */
export class ShopOutput {
  readonly stale: string[] = []
  messages = 0
  /** Messages that say again what the last of their key said. */
  repeats = 0
  readonly #documents = new Map<number, Versioned>()
  /** The shop never uses an id again. */
  readonly #deleted = new Set<number>()
  readonly #payloads = new Map<number, string | null>()
  /** By document and record, the highest version shown so far. */
  readonly #floors = new Map<string, number>()

  /** In key order. */
  get documents(): Row[] {
    return [...this.#documents.values()].sort((a, b) => a.id - b.id)
  }

  /** Of the customer's own record. Undefined if there is no document. */
  versionOf(id: number): number | undefined {
    return this.#documents.get(id)?.version
  }

  add({ key, payload }: Emitted): void {
    const { id } = JSON.parse(key ?? '')
    this.messages++
    if (this.#payloads.get(id) === payload) this.repeats++
    this.#payloads.set(id, payload)
    const document = payload === null ? null : JSON.parse(payload).after
    if (document === null) {
      this.#documents.delete(id)
      this.#deleted.add(id)
      return
    }
    if (this.#deleted.has(id)) this.stale.push(`customer ${id} is back after its delete`)
    this.#documents.set(id, document)
    const shown = [...versionsIn(document, `customer ${id}:`)]
    for (const [record, version] of shown) {
      const floor = this.#floors.get(record) ?? 0
      if (version < floor) this.stale.push(`${record} goes back from version ${floor} to ${version}`)
    }
    for (const [record, version] of shown)
      this.#floors.set(record, Math.max(version, this.#floors.get(record) ?? 0))
  }
}

function* versionsIn(row: Versioned, path: string): Generator<[record: string, version: number]> {
  if (!Number.isInteger(row.version)) throw new Error(`${path} ${row.id} has no version`)
  yield [`${path} ${row.id}`, row.version]
  for (const [field, value] of Object.entries(row))
    for (const child of [value].flat())
      if (typeof child === 'object' && child) yield* versionsIn(child as Versioned, `${path} ${field}`)
}

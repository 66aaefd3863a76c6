import { createHash } from 'node:crypto'
import { keyCodeOfText } from '../../model/key.ts'
import type { Message } from '../../model/message.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import { NO_VARIATION, type Variation } from '../../model/variation.ts'
import type { Table, Write } from '../../storage/store.ts'
import type { StepsSurroundings } from './contract.ts'

/** What `where` remembers of a key. */
export interface Standing {
  /** Whether readers of the output may have the record. One that is `deleted` has its tombstone yet to come. */
  readonly state: 'shown' | 'absent' | 'deleted'
  /** The highest variation read since the last rewinding. */
  readonly seen: Variation
  /** The highest variation that readers have been shown, as JSON, if that is known. */
  readonly shownAt: string | null
}

type Stored = [state: Standing['state'], era: number, seen: Variation, shownAt: string | null]

/** Each shard has one. */
interface Note {
  /** What the keys and variations belong to. */
  readonly basis: string
  /** How often that has changed. */
  readonly changes: number
  /** Whether `where` has seen all that the processor ever wrote. */
  readonly isComplete: boolean
}

const KEY_LENGTH_MAX = 512

/** The store's table of the keys that have passed `where`. A key in its default standing has no row. */
export class PassedKeys {
  /** Otherwise a key without a row may have passed, and readers may have any version of any record. */
  readonly isComplete: boolean
  readonly #table: Table
  readonly #hasHeads: boolean
  /** Variations that were seen in another era do not count. */
  readonly #era: number
  readonly #unknown: Standing

  private constructor(table: Table, input: StreamDefinition, isComplete: boolean, era: number) {
    this.isComplete = isComplete
    this.#table = table
    this.#hasHeads = (input.derivation?.heads.length ?? 0) > 1
    this.#era = era
    this.#unknown = { state: isComplete ? 'absent' : 'shown', seen: NO_VARIATION, shownAt: null }
  }

  static async open(input: StreamDefinition, surroundings: StepsSurroundings): Promise<PassedKeys> {
    const { store, name, shard, isNew, rewinds, writes } = surroundings
    const table = await store.table({ name: tableName(name) })
    const key = `#shard ${shard}`
    const [row] = await table.get([key])
    const basis = JSON.stringify([input.name, input.variation])
    let note: Note = row ? JSON.parse(row.value) : { basis, changes: 0, isComplete: isNew && rewinds === 0 }
    if (note.basis !== basis) note = { basis, changes: note.changes + 1, isComplete: false }
    const value = JSON.stringify(note)
    if (value !== row?.value) writes.push({ table, key, value })
    return new PassedKeys(table, input, note.isComplete, rewinds + note.changes)
  }

  /** What passes while there is no `where` goes unrecorded, so a later one must not trust the table. */
  static async forget({ store, name }: StepsSurroundings): Promise<void> {
    if ((await store.tables()).includes(tableName(name))) await store.drop(tableName(name))
  }

  /** The message's key must be a JSON object. The documents of several HEADs may have equal keys. */
  rowKeyOf({ key, headers }: Message): string {
    const code = keyCodeOfText(key) as string
    if (code.length <= KEY_LENGTH_MAX && !this.#hasHeads) return code
    const whole = JSON.stringify([this.#hasHeads && headers?.head, code])
    return `=${createHash('sha256').update(whole).digest('base64')}`
  }

  async read(rowKeys: readonly string[]): Promise<Map<string, Standing>> {
    const keys = [...new Set(rowKeys)]
    const rows = await this.#table.get(keys)
    return new Map(keys.map((key, at) => [key, this.#standingIn(rows[at]?.value)]))
  }

  /** Undefined if nothing has changed. */
  write(key: string, before: Standing, after: Standing): Write | undefined {
    if (isSame(before, after)) return undefined
    const stored: Stored = [after.state, this.#era, after.seen, after.shownAt]
    return { table: this.#table, key, value: isSame(after, this.#unknown) ? null : JSON.stringify(stored) }
  }

  #standingIn(value: string | undefined): Standing {
    if (value === undefined) return this.#unknown
    const [state, era, seen, shownAt]: Stored = JSON.parse(value)
    return { state, seen: era === this.#era ? seen : NO_VARIATION, shownAt: this.isComplete ? shownAt : null }
  }
}

function tableName(processor: string): string {
  return `processor/${processor}/passed`
}

function isSame(a: Standing, b: Standing): boolean {
  return a.state === b.state && a.seen === b.seen && a.shownAt === b.shownAt
}

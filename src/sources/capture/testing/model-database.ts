import type { Dice } from '../../../model/testing/dice.ts'
import { type Database, type Entry, PositionLost, type RowChange, type Subject } from '../database.ts'

export interface ModelRow {
  id: number
  /** Rises with every write to any row. */
  version: number
  note: string
}

type Logged = { table: string } & ({ kind: 'truncate' | 'reread' } | Omit<RowChange, 'table'>)

const LONG = 2000

/**
 * A database as `Database` describes one, in which the dice decide when the log arrives and when reads answer.
 * It reaches the orders of events that a real server gives once in a year. A position counts transactions.
 */
export class ModelDatabase {
  readonly tables = new Map<string, Map<number, ModelRow>>()
  confirmed = 0
  readonly #dice: Dice
  readonly #log: Logged[][] = []
  readonly #pending: (() => void)[] = []
  #open: Logged[] = []
  #oldest = 0
  #version = 0

  constructor(dice: Dice, names: readonly string[]) {
    this.#dice = dice
    for (const name of names) this.tables.set(name, new Map())
  }

  /** Inserts or updates. Without a note, a row keeps its own, and the log leaves out a long one. */
  put(table: string, id: number, note?: string, oldId = id): void {
    const rows = this.#rows(table)
    const old = rows.get(oldId)
    if (oldId !== id && (!old || rows.has(id))) return
    const row = { id, version: ++this.#version, note: note ?? old?.note ?? '' }
    const omits = note === undefined && row.note.length >= LONG
    rows.delete(oldId)
    rows.set(id, row)
    this.#open.push({
      table,
      kind: 'change',
      op: old ? 'u' : 'c',
      key: keyOf(id),
      oldKey: oldId === id ? undefined : keyOf(oldId),
      before: null,
      after: JSON.stringify(omits ? { ...row, note: null } : row),
      omitted: omits ? ['note'] : undefined,
    })
  }

  delete(table: string, id: number): void {
    if (this.#rows(table).delete(id))
      this.#open.push({ table, kind: 'change', op: 'd', key: keyOf(id), before: null, after: null })
  }

  truncate(table: string): void {
    this.#rows(table).clear()
    this.#open.push({ table, kind: 'truncate' })
  }

  /** Does some writes that the log does not spell out. If it is `told`, it asks for the table to be read again. */
  unseen(table: string, write: () => void, told: boolean): void {
    const { length } = this.#open
    write()
    this.#open.length = length
    if (told) this.#open.push({ table, kind: 'reread' })
  }

  commit(): void {
    this.#log.push(this.#open)
    this.#open = []
  }

  purge(): void {
    this.commit()
    this.#oldest = this.#log.length
  }

  /** Lets the oldest call that waits go on. */
  answer(): void {
    this.#pending.shift()?.()
  }

  connect(): Database {
    const later = (): Promise<void> => new Promise((resolve) => this.#pending.push(resolve))
    const traits = {
      identity: '',
      key: ['id'],
      columns: [],
      foreignKeys: [],
      rowsEstimate: 0,
      omitsValues: true,
    }
    let isOpening = true
    return {
      names: async () => [...this.tables.keys()].map((name) => ({ schema: 'model', name, isAtHand: true })),
      describe: async (some) => some.map((name) => ({ ...name, ...traits, origin: { table: name.name } })),
      check: async () => [],
      follow: async ({ tables, from }) => this.#follow(tables, Number(from ?? this.#log.length)),
      now: async () => {
        const position = String(this.#log.length)
        if (!isOpening) await later()
        isOpening = false
        return position
      },
      hasReached: (position, target) => Number(position) >= Number(target),
      read: async ({ name }, { after, rowsMax }) => {
        await later()
        const ahead = [...this.#rows(name).values()].filter(({ id }) => id > Number(after ?? 0))
        const rows = ahead.sort((a, b) => a.id - b.id).slice(0, rowsMax)
        const chunk = {
          keys: rows.map(({ id }) => keyOf(id)),
          records: rows.map((row) => JSON.stringify(row)),
          next: rows.length < rowsMax ? undefined : String(rows.at(-1)?.id),
          asOf: String(this.#log.length),
        }
        await later()
        return chunk
      },
      lookUp: async ({ name }, keys) =>
        keys.map((key) => JSON.stringify(this.#rows(name).get(JSON.parse(key).id))),
      backlog: async () => ({ bytes: undefined, warnings: [] }),
      detach: async () => [],
      close: async () => {},
    }
  }

  #follow(subjects: readonly Subject[], start: number): Awaited<ReturnType<Database['follow']>> {
    const arrived: Entry[] = [{ kind: 'end', position: String(start) }]
    let next = start
    return {
      start: String(start),
      take: () => {
        if (next < Math.max(this.#oldest, this.confirmed)) throw new PositionLost('the log is gone.')
        for (let count = this.#dice.below(4); count > 0 && next < this.#log.length; count--) {
          const entries = (this.#log[next++] as Logged[]).flatMap((logged) =>
            subjects.flatMap((table) => (table.name === logged.table ? [{ ...logged, table } as Entry] : [])),
          )
          if (entries.length > 0) arrived.push({ kind: 'begin', id: `t${next}`, timeMs: 0 }, ...entries)
          // A server need not report every transaction that it passes over.
          if (entries.length > 0 || next === this.#log.length)
            arrived.push({ kind: 'end', position: String(next) })
        }
        return arrived.splice(0, this.#dice.chance(70) ? arrived.length : this.#dice.below(5))
      },
      confirm: (position) => (this.confirmed = Math.max(this.confirmed, Number(position))),
      close: async () => {},
    }
  }

  #rows(table: string): Map<number, ModelRow> {
    return this.tables.get(table) as Map<number, ModelRow>
  }
}

function keyOf(id: number): string {
  return `{"id":${id}}`
}

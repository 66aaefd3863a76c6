import { doubleQuote } from '../../model/double-quote.ts'
import type { Statement } from '../../storage/sqlite/driver.ts'
import type { Table } from '../catalog/table.ts'
import { unlocked } from '../catalog/unlocked.ts'
import type { Appender } from '../records/appender.ts'
import type { Row } from '../records/cells.ts'
import { type Field, isDerivable, PAYLOAD } from '../records/fields.ts'
import type { StoredRecord } from '../records/reader.ts'
import type { Rehearsal } from './rehearsal.ts'
import { asGiven, type Trace } from './traces.ts'
import type { TrialsParts } from './trials.ts'
import { type Child, isSame, Work } from './work.ts'

export interface RerunParts extends TrialsParts {
  readonly appender: Appender
}

/** A record after its steps, with its offspring after theirs. */
export interface Redone {
  readonly work: Work
  readonly children: readonly (readonly [key: string, child: Redone])[]
}

/** Puts the results of running steps again in the place of the old ones. */
export class Rerun {
  readonly #parts: RerunParts
  readonly #statements = new WeakMap<Table, Statement>()

  constructor(parts: RerunParts) {
    this.#parts = parts
  }

  /** Runs the steps of the offspring of a record that has had its own. */
  async descend(rehearsal: Rehearsal, work: Work, trace?: Trace): Promise<Redone> {
    const children: [string, Redone][] = []
    for (const child of work.children) {
      const earlier = this.#earlier(child, trace)
      const row = earlier ? inheriting(child, earlier.record, earlier.trace) : this.#stamped(child.draft.row)
      const draft = { ...child.draft, row }
      const done = await rehearsal.run(new Work(child.table, draft, work.lineage))
      children.push([child.key, await this.descend(rehearsal, done, earlier?.trace)])
    }
    return { work, children }
  }

  /** Within a transaction. It goes by what is stored now, so another job's offspring are not inserted again. */
  store(records: readonly (readonly [read: StoredRecord, redone: Redone])[]): void {
    unlocked(this.#parts.file.database, 'rerun', () => {
      for (const [read, redone] of records) this.#replace(read.id, redone, read.row)
    })
  }

  #earlier({ key, table }: Child, trace?: Trace): { record: StoredRecord; trace: Trace } | undefined {
    const { file, registry, reader, traces } = this.#parts
    const id = trace?.offspring[key]
    if (id === undefined) return undefined
    return file.read(() => {
      const current = registry.exactCatalog().byId(table.id)
      const record = current && reader.get(current, id)
      return record && { record, trace: traces.get(table, id) }
    })
  }

  #stamped(row: Row): Row {
    return row.set('create_ts', new Date(this.#parts.clock.nowMs()).toISOString())
  }

  #replace(id: number, redone: Redone, read?: Row): void {
    const { registry, reader, traces } = this.#parts
    const { work } = redone
    const table = registry.catalog.byId(work.table.id)
    const stored = table && reader.get(table, id)
    // Retention has removed it.
    if (!stored) return
    // The rerun of its source has made it anew since it was read, and from newer values.
    if (read && !isAlike(table, read, stored.row)) return
    this.#update(table, stored, work.row)
    this.#storeOffspring(id, redone, traces.get(work.table, id))
  }

  #storeOffspring(id: number, { work, children }: Redone, earlier?: Trace): void {
    const offspring = { ...earlier?.offspring }
    for (const [key, child] of children) {
      const known = offspring[key]
      if (known !== undefined) {
        this.#replace(known, child)
        continue
      }
      child.work.row.set('source_id', id)
      const childId = this.#parts.appender.announce(child.work.draft)
      if (childId === undefined) continue
      offspring[key] = childId
      this.#storeOffspring(childId, child)
    }
    // A payload that a step once made stays, and is still not the writer's.
    const madePayload = [...(earlier?.given ?? [])].filter(([{ name }]) => name === PAYLOAD)
    this.#parts.traces.put(work.table, id, { given: new Map([...madePayload, ...work.given]), offspring })
  }

  #update(table: Table, stored: StoredRecord, row: Row): void {
    const { database } = this.#parts.file
    const next = new Map([['error', 0], ...row])
    if (isAlike(table, next, stored.row)) return
    const fields = table.fields.filter(isDerivable)
    this.#statementFor(table, fields).run(...fields.map(({ name }) => next.get(name) ?? null), stored.id)
    const errors = Number(Boolean(row.get('error'))) - Number(Boolean(stored.row.get('error')))
    if (errors !== 0)
      database.run('UPDATE _tallies SET errors = errors + ? WHERE table_id = ?', errors, table.id)
  }

  #statementFor(table: Table, fields: readonly Field[]): Statement {
    const statement =
      this.#statements.get(table) ??
      this.#parts.file.database.prepare(
        `UPDATE ${doubleQuote(table.name)} SET ${fields.map(({ name }) => `${doubleQuote(name)} = ?`)} WHERE id = ?`,
      )
    this.#statements.set(table, statement)
    return statement
  }
}

/** What cannot change comes from the stored record, and the rest from the step that made it again. */
function inheriting({ table, draft }: Child, stored: StoredRecord, trace: Trace): Row {
  const row = asGiven(table, stored.row, trace)
  for (const { name } of table.fields.filter(isDerivable)) {
    const cell = draft.row.get(name)
    if (cell === undefined) row.delete(name)
    else row.set(name, cell)
  }
  return row
}

function isAlike({ fields }: Table, one: Row, other: Row): boolean {
  return fields.every(
    (field) => !isDerivable(field) || isSame(one.get(field.name) ?? null, other.get(field.name) ?? null),
  )
}

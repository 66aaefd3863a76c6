import type { Database } from '../../storage/sqlite/database.ts'
import type { Step } from './step.ts'

export type JobKind = 'trial' | 'rerun'
export type JobState = 'running' | 'done' | 'stopped' | 'failed'

/** What a job is to do. It is fixed at the start, so that any process does the same. */
export interface Scope {
  readonly steps: readonly Step[]
  /** Records that come later are left out. */
  readonly lastId: number
  /** In ascending order. Without it, all records. */
  readonly ids?: readonly number[] | undefined
  readonly onlyErrors?: boolean | undefined
  readonly recordsTotal: number
  /** The table that a trial fills, and the name that it was given. */
  readonly copyId?: number | undefined
  readonly copyName?: string | undefined
}

/** A trial on all of a table's records, or a rerun. */
export interface Job {
  readonly id: number
  readonly tableId: number
  readonly kind: JobKind
  readonly state: JobState
  /** Why it failed. */
  readonly reason: string | undefined
  /** It is done up to this record. */
  readonly afterId: number
  readonly records: number
  readonly errors: number
  readonly scope: Scope
}

type Columns = [number, number, JobKind, JobState, string | null, number, number, number, string]

/** The jobs in the file. The methods that change them are for use within a transaction. */
export class JobBook {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  /** The latest first. */
  of(tableId: number): Job[] {
    return this.#select('table_id = ? ORDER BY id DESC', tableId)
  }

  get(id: number): Job | undefined {
    return this.#select('id = ?', id)[0]
  }

  runningIds(): number[] {
    return this.#database.all<[number]>("SELECT id FROM _jobs WHERE state = 'running' ORDER BY id").flat()
  }

  /** In the place of the table's last job of that kind. */
  add(tableId: number, kind: JobKind, scope: Scope): Job {
    const sql = "REPLACE INTO _jobs (table_id, kind, state, scope) VALUES (?, ?, 'running', ?) RETURNING id"
    return this.get(this.#database.value(sql, tableId, kind, JSON.stringify(scope)) as number) as Job
  }

  /** False once it has been stopped, or another process has done the next piece. */
  isUnchanged({ id, afterId }: Job): boolean {
    const sql = "SELECT 1 FROM _jobs WHERE id = ? AND state = 'running' AND after_id = ?"
    return this.#database.value(sql, id, afterId) !== undefined
  }

  advance({ id }: Job, afterId: number, records: number, errors: number): void {
    const sql = 'UPDATE _jobs SET after_id = ?, records = records + ?, errors = errors + ? WHERE id = ?'
    this.#database.run(sql, afterId, records, errors, id)
  }

  end({ id }: Job, state: JobState, reason?: string): void {
    this.#database.run('UPDATE _jobs SET state = ?, reason = ? WHERE id = ?', state, reason ?? null, id)
  }

  #select(condition: string, parameter: number): Job[] {
    return this.#database
      .all<Columns>(`SELECT * FROM _jobs WHERE ${condition}`, parameter)
      .map(([id, tableId, kind, state, reason, afterId, records, errors, scope]) => ({
        ...{ id, tableId, kind, state, afterId, records, errors },
        reason: reason ?? undefined,
        scope: JSON.parse(scope),
      }))
  }
}

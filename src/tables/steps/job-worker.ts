import { MillraceError } from '../../model/problem.ts'
import { breathe } from '../../runtime/breathe.ts'
import type { Table } from '../catalog/table.ts'
import type { StoredRecord } from '../records/reader.ts'
import { fillCopy } from './copy.ts'
import type { Job, JobBook } from './job.ts'
import { type Rehearsal, resultOf } from './rehearsal.ts'
import { type Redone, Rerun, type RerunParts } from './rerun.ts'
import type { Trace } from './traces.ts'

/** A piece begins small, grows while pieces are quick, and is one transaction. */
const PIECE_RECORDS_FIRST = 8
const PIECE_RECORDS_MAX = 256
const PIECE_MS = 100
const PIECE_LENGTH_MAX = 4 * 2 ** 20

interface Piece {
  readonly records: readonly { readonly record: StoredRecord; readonly trace: Trace }[]
  /** Of the last record that was looked at. */
  readonly lastId: number
}

/** This process's part in one job. Several may work on it at once: a piece counts for the first to commit it. */
export class JobWorker {
  readonly #parts: RerunParts
  readonly #book: JobBook
  readonly #rehearsal: Rehearsal
  readonly #rerun: Rerun
  #recordsMax = PIECE_RECORDS_FIRST
  #isClosed = false

  constructor(parts: RerunParts, book: JobBook, rehearsal: Rehearsal) {
    this.#parts = parts
    this.#book = book
    this.#rehearsal = rehearsal
    this.#rerun = new Rerun(parts)
  }

  /** Does the next piece. A `MillraceError` means that the job cannot go on. */
  async work(job: Job): Promise<void> {
    const { clock, file } = this.#parts
    const table = await this.#rehearsal.ready()
    const startMs = clock.monotonicMs()
    const { records, lastId } = file.read(() => this.#next(job, table))
    const running: Promise<Redone>[] = []
    for (const { record, trace } of records) {
      running.push(this.#redo(job, table, record, trace))
      await breathe()
    }
    const results = await Promise.all(running)
    const pace = clock.monotonicMs() - startMs < PIECE_MS ? 2 : 0.5
    this.#recordsMax = Math.min(PIECE_RECORDS_MAX, Math.max(1, this.#recordsMax * pace))
    // Closing fails the scripts that were running, through no fault of their records.
    if (this.#isClosed) return
    await file.write(() => {
      if (!this.#book.isUnchanged(job)) return
      this.#store(
        job,
        records.map(({ record }, at) => [record, results[at] as Redone]),
      )
      const errors = results.filter(({ work }) => work.row.get('error')).length
      this.#book.advance(job, lastId, results.length, errors)
      if (lastId >= job.scope.lastId) this.#book.end(job, 'done')
    })
  }

  close(): Promise<void> {
    this.#isClosed = true
    return this.#rehearsal.close()
  }

  #next({ tableId, afterId, scope }: Job, cast: Table): Piece {
    const { registry, reader, traces } = this.#parts
    const table = registry.exactCatalog().byId(tableId)
    const page = table
      ? scope.ids
        ? this.#chosen(table, scope.ids, afterId)
        : reader.page(table, { afterId, recordsMax: this.#recordsMax })
      : []
    const records = page
      .filter(({ id, row }) => id <= scope.lastId && (!scope.onlyErrors || row.get('error')))
      .map((record) => ({ record, trace: traces.get(cast, record.id) }))
    return { records, lastId: page.at(-1)?.id ?? scope.lastId }
  }

  #chosen(table: Table, ids: readonly number[], afterId: number): StoredRecord[] {
    const records: StoredRecord[] = []
    let length = 0
    for (const id of ids) {
      const record = id > afterId && this.#parts.reader.get(table, id)
      if (!record) continue
      for (const cell of record.row.values()) length += (cell as string).length ?? 0
      if (records.push(record) >= this.#recordsMax || length > PIECE_LENGTH_MAX) break
    }
    return records
  }

  async #redo({ kind }: Job, table: Table, record: StoredRecord, trace: Trace): Promise<Redone> {
    const work = await this.#rehearsal.redo(table, record, trace)
    return kind === 'rerun' ? this.#rerun.descend(this.#rehearsal, work, trace) : { work, children: [] }
  }

  #store({ scope }: Job, results: readonly (readonly [StoredRecord, Redone])[]): void {
    const { file, registry, reader } = this.#parts
    if (scope.copyId === undefined) {
      this.#rerun.store(results)
      return
    }
    const copy = registry.catalog.byId(scope.copyId)
    const records = results.map(([record, { work }]) => resultOf(work, record))
    if (!copy || reader.tally(copy).lastId >= (records[0]?.id ?? Number.POSITIVE_INFINITY)) {
      const cause = copy ? `something else has inserted into "${copy.name}".` : 'the copy has been deleted.'
      throw new MillraceError('conflict', { code: 'copy-changed', cause, fix: 'Start the trial again.' })
    }
    fillCopy(file.database, copy, records)
  }
}

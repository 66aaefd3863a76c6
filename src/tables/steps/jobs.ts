import { doubleQuote } from '../../model/double-quote.ts'
import { MillraceError, messageOf } from '../../model/problem.ts'
import type { Editor } from '../catalog/editor.ts'
import type { Table } from '../catalog/table.ts'
import { unknownRecord } from '../records/ids.ts'
import { type Job, JobBook, type JobKind, type JobState, type Scope } from './job.ts'
import { JobWorker } from './job-worker.ts'
import { Rehearsal } from './rehearsal.ts'
import type { RerunParts } from './rerun.ts'
import type { Step } from './step.ts'
import { checkCount } from './trials.ts'

const CHOSEN_MAX = 10_000
/** A rerun of up to this many chosen records is done before it is answered. */
export const AT_ONCE_MAX = 1000
const COPY_SUFFIX = '_test'
const NOUNS = { trial: 'trial on all records', rerun: 'rerun' }

export interface JobsParts extends RerunParts {
  readonly editor: Editor
}

export interface Progress {
  readonly kind: JobKind
  readonly state: JobState
  /** A whole number, which is 100 only once it is done. */
  readonly percent: number
  readonly records: number
  readonly recordsTotal: number
  /** How many of the records so far have an error. */
  readonly errors: number
  /** The table that a trial fills. */
  readonly copy?: string | undefined
  /** Why it failed. */
  readonly reason?: string | undefined
}

/** Long work with steps, one job at a time for a table. It lives in the file, so any process can go on with it. */
export class Jobs {
  readonly #parts: JobsParts
  readonly #book: JobBook
  readonly #workers = new Map<number, JobWorker>()
  /** The piece in progress of each job. */
  readonly #pieces = new Map<number, Promise<void>>()
  #lastTurn = 0
  #isClosed = false

  constructor(parts: JobsParts) {
    this.#parts = parts
    this.#book = new JobBook(parts.file.database)
  }

  /** Starts to fill a copy of the table with what the steps make of its records. The last trial's copy is deleted. */
  async tryAll(
    name: string,
    options: { steps?: readonly Step[] | undefined; copy?: string | undefined } = {},
  ): Promise<Progress> {
    const { editor, registry } = this.#parts
    const table = registry.catalog.get(name)
    const { steps = table.steps, copy = table.name + COPY_SUFFIX } = options
    const job = await this.#start(table, 'trial', steps, (cast) => {
      this.#removeCopy(this.#book.of(table.id).find(({ kind }) => kind === 'trial'))
      return {
        copyId: editor.createWith(copy, cast.fields, { retention: table.retention }).id,
        copyName: copy,
      }
    })
    return this.#progressOf(job)
  }

  /** Starts to run the table's steps again, on all of its records, or on some. */
  async rerun(
    name: string,
    options: { ids?: readonly number[] | undefined; onlyErrors?: boolean | undefined } = {},
  ): Promise<Progress> {
    const { registry, reader } = this.#parts
    const table = registry.catalog.get(name)
    const { onlyErrors } = options
    if (options.ids) checkCount(options.ids, CHOSEN_MAX)
    const ids = options.ids && [...new Set(options.ids)].sort((one, other) => one - other)
    const job = await this.#start(table, 'rerun', table.steps, () => {
      if (!ids) return onlyErrors ? { onlyErrors, recordsTotal: reader.tally(table).errors } : {}
      this.#requireRecords(registry.catalog.get(name), ids)
      return { ids, onlyErrors, lastId: ids.at(-1) as number, recordsTotal: ids.length }
    })
    return ids && ids.length <= AT_ONCE_MAX ? this.#drive(job) : this.#progressOf(job)
  }

  /** What a rerun has done stays, and a trial's copy is deleted. */
  async stop(name: string, kind?: JobKind): Promise<Progress> {
    const { file, registry } = this.#parts
    const stopped = await file.write(() => {
      const table = registry.catalog.get(name)
      const job = this.#running(table)
      if (!job || (kind && job.kind !== kind)) throw noJob(table, kind)
      this.#book.end(job, 'stopped')
      this.#removeCopy(job)
      return job
    })
    await this.#release(stopped.id)
    return this.#progressOf({ ...stopped, state: 'stopped' })
  }

  /** Of the table's latest job. */
  progress({ id }: Table): Progress | undefined {
    const [job] = this.#book.of(id)
    return job && this.#progressOf(job)
  }

  /** Works on the table's latest job until it has ended, or until the signal, which leaves it running. */
  finish(name: string, signal?: AbortSignal, watch?: (progress: Progress) => void): Promise<Progress> {
    const table = this.#parts.registry.catalog.get(name)
    const [job] = this.#book.of(table.id)
    return job ? this.#drive(job, signal, watch) : Promise.reject(noJob(table))
  }

  /** Does one short piece of one job, each in turn, and says whether there was any. */
  async step(): Promise<boolean> {
    const running = this.#isClosed ? [] : this.#book.runningIds()
    for (const id of this.#workers.keys()) if (!running.includes(id)) await this.#release(id)
    const id = running.find((each) => each > this.#lastTurn) ?? running[0]
    if (id === undefined) return false
    this.#lastTurn = id
    await this.#piece(id)
    return true
  }

  /** Jobs that are running go on when the tables are next opened. */
  async close(): Promise<void> {
    this.#isClosed = true
    await Promise.all([...this.#workers.keys()].map((id) => this.#release(id)))
    await Promise.allSettled(this.#pieces.values())
  }

  /** Refuses steps that could not run at all, before any record is touched. */
  async #start(
    table: Table,
    kind: JobKind,
    steps: readonly Step[],
    begin: (cast: Table) => Partial<Scope>,
  ): Promise<Job> {
    const { file, reader } = this.#parts
    const rehearsal = new Rehearsal(this.#parts, table.id, steps)
    const cast = await rehearsal.ready().finally(() => rehearsal.close())
    return file.write(() => {
      const rival = this.#running(table)
      if (rival) throw busy(table, rival)
      const { lastId, records } = reader.tally(table)
      return this.#book.add(table.id, kind, { steps, lastId, recordsTotal: records, ...begin(cast) })
    })
  }

  async #drive(first: Job, signal?: AbortSignal, watch?: (progress: Progress) => void): Promise<Progress> {
    let job = first
    while (job.state === 'running' && !signal?.aborted) {
      await this.#piece(job.id)
      if (this.#isClosed) break
      job = this.#book.get(job.id) ?? { ...job, state: 'stopped' }
      watch?.(this.#progressOf(job))
    }
    return this.#progressOf(job)
  }

  #piece(id: number): Promise<void> {
    const piece = this.#pieces.get(id) ?? this.#work(id).finally(() => this.#pieces.delete(id))
    this.#pieces.set(id, piece)
    return piece
  }

  async #work(id: number): Promise<void> {
    const job = this.#isClosed ? undefined : this.#book.get(id)
    if (job?.state !== 'running') return
    const worker =
      this.#workers.get(id) ??
      new JobWorker(this.#parts, this.#book, new Rehearsal(this.#parts, job.tableId, job.scope.steps))
    this.#workers.set(id, worker)
    try {
      await worker.work(job)
    } catch (error) {
      if (!this.#workers.has(id)) return
      if (!(error instanceof MillraceError)) throw error
      await this.#parts.file.write(() => {
        if (this.#book.isUnchanged(job)) this.#book.end(job, 'failed', messageOf(error))
      })
    }
    if (this.#book.get(id)?.state !== 'running') await this.#release(id)
  }

  async #release(id: number): Promise<void> {
    const worker = this.#workers.get(id)
    this.#workers.delete(id)
    await worker?.close()
  }

  #running({ id }: Table): Job | undefined {
    return this.#book.of(id).find(({ state }) => state === 'running')
  }

  #requireRecords(table: Table, ids: readonly number[]): void {
    const sql = `SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM ${doubleQuote(table.name)}) LIMIT 1`
    const [missing] = this.#parts.file.database.prepare(sql).all(JSON.stringify(ids)) as [number][]
    if (missing) unknownRecord(table, missing[0])
  }

  /** One that has since been renamed, or put to another use, is the user's to keep. */
  #removeCopy(job: Job | undefined): void {
    const { editor } = this.#parts
    const copy = this.#copyOf(job)
    if (
      copy &&
      copy.name === job?.scope.copyName &&
      !copy.declaration &&
      editor.catalog.topicsOf(copy).length === 0
    )
      editor.remove(copy)
  }

  #copyOf(job: Job | undefined): Table | undefined {
    const id = job?.scope.copyId
    return id === undefined ? undefined : this.#parts.registry.catalog.byId(id)
  }

  #progressOf(job: Job): Progress {
    const { kind, state, records, errors, reason } = job
    const recordsTotal = state === 'done' ? records : Math.max(records, job.scope.recordsTotal)
    const percent = state === 'done' ? 100 : Math.min(99, Math.floor((100 * records) / (recordsTotal || 1)))
    return { kind, state, percent, records, recordsTotal, errors, copy: this.#copyOf(job)?.name, reason }
  }
}

function busy({ name }: Table, { kind }: Job): MillraceError {
  const cause = `a ${NOUNS[kind]} is already running on table "${name}".`
  return new MillraceError('conflict', { code: 'job-running', cause, fix: 'Wait for it, or stop it.' })
}

function noJob({ name }: Table, kind?: JobKind): MillraceError {
  const cause = `no ${kind ? NOUNS[kind] : 'trial or rerun'} is running on table "${name}".`
  return new MillraceError('conflict', { code: 'no-job', cause })
}

import { MillraceError, type Problem } from '../../model/problem.ts'
import type { Effects, TaskWorker } from '../../runtime/stage.ts'
import { Lookout, type LookoutParts } from '../../streams/folder/lookout.ts'
import { halfTaken, type Notices, noMarker, notTaken, stillChanging } from '../../streams/folder/notices.ts'
import { REQUEST_POLL_MS, type Requests } from '../requests.ts'
import { FileChanged, type Portion, Taking, type TakingParts } from './taking.ts'

export interface WorkerParts extends TakingParts, Omit<LookoutParts, 'standingOf'> {
  readonly requests: Requests
  readonly notices: Notices
}

interface Job {
  readonly taking: Taking
  readonly portions: AsyncGenerator<Portion>
}

/** A disk's fault, or a right that is granted elsewhere, leaves no trace on the file. */
const UNREADABLE_RETRY_MS = 60_000

/** Takes one file after another, a portion in each step. */
export class FolderWorker implements TaskWorker {
  readonly #parts: WorkerParts
  /** When each file that could not be read is due again. */
  readonly #retries = new Map<string, number>()
  #lookout: Lookout
  #current: Job | undefined
  #warnings: Problem[] = []

  constructor(parts: WorkerParts) {
    this.#parts = parts
    this.#lookout = this.#newLookout()
  }

  async step(effects: Effects): Promise<number> {
    const { clock, requests, memory, replace } = this.#parts
    const asked = await requests.poll(clock)
    if (asked.length > 0) {
      await this.close()
      for (const write of memory.rewind(replace)) effects.writes.push(write)
      effects.writes.push(...asked.map(({ removal }) => removal))
      this.#lookout = this.#newLookout()
      return 0
    }
    if (this.#current) {
      await this.#advance(this.#current, effects)
      return 0
    }
    if (clock.monotonicMs() >= this.#lookout.dueMs) await this.#look(effects)
    const file = this.#lookout.next()
    if (!file) return Math.max(1, Math.min(REQUEST_POLL_MS, this.#lookout.dueMs - clock.monotonicMs()))
    const taking = new Taking(file, this.#parts)
    this.#current = { taking, portions: taking.portions() }
    return 0
  }

  isBusy(): boolean {
    return this.#current !== undefined || this.#lookout.isBusy
  }

  warnings(): readonly Problem[] {
    return this.#warnings
  }

  async close(): Promise<void> {
    await this.#current?.portions.return(undefined)
    this.#current = undefined
  }

  #newLookout(): Lookout {
    return new Lookout({ ...this.#parts, standingOf: (file) => this.#parts.memory.standingOf(file) })
  }

  async #look(effects: Effects): Promise<void> {
    const { clock, memory, notices } = this.#parts
    for (const [name, dueMs] of this.#retries)
      if (dueMs <= clock.monotonicMs() && this.#retries.delete(name)) this.#lookout.forget(name)
    const names = await this.#lookout.look()
    for (const write of memory.noteGone(names, clock.nowMs())) effects.writes.push(write)
    for (const entry of memory.unfinished()) {
      if (entry.isDisplaced || entry.taken.records === 0 || names.has(entry.name)) continue
      // While files are due, one of them may be the same under a new name.
      if (!this.#lookout.isBusy) notices.set(entry.name, [halfTaken(entry)])
      names.add(entry.name)
    }
    notices.keepOnly(names)
    this.#gatherWarnings()
  }

  async #advance({ taking, portions }: Job, effects: Effects): Promise<void> {
    try {
      const { done, value: portion } = await portions.next()
      if (!done) return portion?.(effects)
      this.#parts.notices.set(taking.file.name, taking.warnings)
    } catch (error) {
      await this.#setAside(taking, error)
    }
    this.#current = undefined
    this.#gatherWarnings()
  }

  async #setAside({ file }: Taking, error: unknown): Promise<void> {
    const { clock, folder, notices } = this.#parts
    if (error instanceof FileChanged) return this.#lookout.again(file.name)
    if (!(error instanceof MillraceError) || error.kind !== 'usage') throw error
    if (await folder.hasChanged(file)) return this.#lookout.again(file.name)
    notices.set(file.name, error.problems.map(notTaken))
    if (error.problems.some(({ code }) => code === 'unreadable-file'))
      this.#retries.set(file.name, clock.monotonicMs() + UNREADABLE_RETRY_MS)
  }

  #gatherWarnings(): void {
    const { notices, folder } = this.#parts
    const { unmarked, restless } = this.#lookout
    this.#warnings = [
      ...notices.list(),
      ...noMarker(unmarked, folder.marker ?? ''),
      ...stillChanging([...restless]),
    ]
  }
}

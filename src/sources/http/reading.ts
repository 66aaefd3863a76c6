import type { Clock } from '../../model/clock.ts'
import type { Problem } from '../../model/problem.ts'
import type { Effects } from '../../runtime/stage.ts'
import { type Cursor, higher, isAfter } from './cursor.ts'
import { failed } from './failures.ts'
import type { Mirror } from './mirror.ts'
import type { Page } from './page.ts'
import type { HttpSourceSettings } from './settings.ts'
import { type Read, type State, withNewRead } from './state.ts'
import { clashingKeys, NAMELESS, noCursor, suddenlyEmpty } from './warnings.ts'

/** Decides what a read's pages, and its end, mean. */
export class Reading {
  readonly #settings: HttpSourceSettings
  readonly #stream: string
  readonly #mirror: Mirror
  readonly #clock: Clock

  constructor(settings: HttpSourceSettings, stream: string, mirror: Mirror, clock: Clock) {
    this.#settings = settings
    this.#stream = stream
    this.#mirror = mirror
    this.#clock = clock
  }

  begin(state: State): State {
    const nowMs = this.#clock.nowMs()
    const { incremental } = this.#settings
    const { cursor, fullMs, isAsked, wasEmpty } = state
    const isRecent = fullMs !== undefined && nowMs < fullMs + (incremental?.fullEvery ?? Infinity)
    const isEnough = incremental && cursor && isRecent && !isAsked && !wasEmpty
    return withNewRead(state, isEnough ? 'incremental' : 'full', nowMs)
  }

  /** Throws if the pages would never end. */
  checkProgress({ signatures, pages }: Read, { signature, next }: Page): void {
    const { url, pagesMax } = this.#settings
    const { origin } = new URL(url)
    if (signatures.includes(signature)) {
      throw failed(
        'paging-loop',
        `page ${pages + 1} from ${origin} repeats an earlier one.`,
        'Check "paging": the server may ignore the parameter. If it repeats its last page, set "total" or "more" there.',
      )
    }
    if (next !== undefined && pages + 1 >= pagesMax) {
      const cause = `the list from ${origin} has not ended after ${pagesMax} pages.`
      throw failed('endless-list', cause, 'Check "paging", ask for larger pages, or raise "pagesMax".')
    }
  }

  /** The read once all of this page is in. */
  pass(read: Read, page: Page): Read {
    const { entries, signature } = page
    const pages = read.pages + 1
    const servedMs = pages === 1 ? page.timeMs : read.servedMs
    const cursors = entries.flatMap((entry) => ('cursor' in entry && entry.cursor ? [entry.cursor] : []))
    // A change made since the read began may be newer than one that was made to a page already passed.
    // And one record that is dated years ahead would hide every change until then.
    const settled = cursors.filter((cursor) => !servedMs || !isAfter(cursor, servedMs))
    return {
      ...read,
      pages,
      servedMs,
      next: page.next,
      rows: read.rows + entries.length,
      signatures: [signature, (pages & (pages - 1)) === 0 ? signature : (read.signatures[1] as string)],
      strikes: 0,
      highest: settled.reduce<Cursor | undefined>(higher, read.highest),
      hasCursor: read.hasCursor || cursors.length > 0,
      hasNameless: read.hasNameless || entries.some(({ code }) => code === undefined),
      hasClash: read.hasClash || page.hasClash,
      isOpenEnded: read.isOpenEnded || page.isOpenEnded,
    }
  }

  /** A step towards the end of a read whose last page is committed. Only here is anything deleted. */
  async conclude(state: State, read: Read, effects: Effects): Promise<State> {
    const { onEmpty, paging } = this.#settings
    const nowMs = this.#clock.nowMs()
    if (read.since !== undefined) return this.#ended(state, read)
    // A record can slip between the pages of one read, so after a second it must be missing from both.
    const round = read.isSecond ? read.round - 1 : read.round
    if (await this.#mirror.hasMissing(round)) {
      if (read.hasNameless) return this.#endedFull(state, read, effects, NAMELESS)
      if (read.rows === 0 && !state.isAsked && !(state.wasEmpty && onEmpty === 'delete'))
        return { ...state, read: undefined, wasEmpty: true, warnings: [suddenlyEmpty(this.#settings)] }
      if (!read.isSecond && (paging || read.isOpenEnded)) return withNewRead(state, 'second', nowMs)
      await this.#mirror.deleteMissing(round, nowMs, effects)
      return state
    }
    return this.#endedFull(state, read, effects)
  }

  async #endedFull(state: State, read: Read, effects: Effects, ...warnings: Problem[]): Promise<State> {
    if (await this.#mirror.withdrawMended(read.round, effects)) return state
    const ended = this.#ended(state, read)
    return {
      ...ended,
      isBackfill: false,
      isAsked: false,
      wasEmpty: false,
      snapshotRows: state.isBackfill || state.isAsked ? read.rows : state.snapshotRows,
      fullMs: this.#clock.nowMs(),
      warnings: [...warnings, ...ended.warnings],
    }
  }

  #ended(state: State, { highest, hasShifted, hasClash, hasCursor, rows, since }: Read): State {
    const field = this.#settings.incremental?.field
    const warnings = [
      ...(since === undefined ? [] : state.warnings.filter(({ code }) => code === NAMELESS.code)),
      ...(hasClash ? [clashingKeys(this.#stream)] : []),
      ...(field !== undefined && rows > 0 && !hasCursor ? [noCursor(this.#stream, field)] : []),
    ]
    const cursor = (hasShifted ? state.heldCursor : highest) ?? state.cursor
    return { ...state, read: undefined, cursor, heldCursor: hasShifted ? highest : undefined, warnings }
  }
}

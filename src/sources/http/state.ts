import type { Problem } from '../../model/problem.ts'
import type { Cursor } from './cursor.ts'
import { FIRST_PAGE, type Place } from './paging.ts'

/** One pass over the list. It is stored with each page, so that it goes on after a failure or a restart. */
export interface Read {
  /** Rises with each read. Every key is marked with the last round that had it. */
  readonly round: number
  /** The cursor that it sends. A full read has none. */
  readonly since?: string | undefined
  /** It repeats the round before, which lacked some keys. */
  readonly isSecond: boolean
  readonly startedMs: number
  /** When the first page was served, by the server's clock. */
  readonly servedMs?: number | undefined
  /** Undefined once the last page is committed. */
  readonly next?: Place | undefined
  readonly pages: number
  readonly rows: number
  /** Of the page before, and of the last one whose number was a power of two. Any loop comes by one of them. */
  readonly signatures: readonly string[]
  /** How badly the next page has failed so far. */
  readonly strikes: number
  readonly highest?: Cursor | undefined
  /** A record had no usable key, so it could be any of those that seem to be gone. */
  readonly hasNameless?: boolean
  /** A key came on two pages: the list moved, and another record may have slipped by. */
  readonly hasShifted?: boolean
  readonly hasClash?: boolean
  readonly hasCursor?: boolean
  readonly isOpenEnded?: boolean
}

/** All that a source knows, besides the records. */
export interface State {
  /** Of the settings that decide which records there are, and how they look. */
  readonly fingerprint: string
  readonly round: number
  readonly read?: Read | undefined
  /** No whole read has been made with these settings, so what is new to the stream need not be new. */
  readonly isBackfill: boolean
  /** `millrace snapshot` has asked for a full read, which has yet to end. */
  readonly isAsked?: boolean
  /** The records of the first read, or of the last that was asked for. */
  readonly snapshotRows: number
  /** When the last full read ended. */
  readonly fullMs?: number | undefined
  /** The last full read found nothing, and was not believed. */
  readonly wasEmpty?: boolean
  readonly cursor?: Cursor | undefined
  /** The highest value of a read that shifted. It counts once its range has been read again. */
  readonly heldCursor?: Cursor | undefined
  /** Until when Retry-After forbids a request. */
  readonly quietUntilMs?: number | undefined
  /** What the last read left undone. */
  readonly warnings: readonly Problem[]
}

/** Under other settings only the rounds go on, so that the next read is compared with what the stream has. */
export function stateFor(fingerprint: string, stored: State | undefined): State {
  if (stored?.fingerprint === fingerprint) return stored
  return { fingerprint, round: stored?.round ?? 0, isBackfill: true, snapshotRows: 0, warnings: [] }
}

export function withNewRead(state: State, kind: 'full' | 'second' | 'incremental', nowMs: number): State {
  const round = state.round + 1
  const cursor = kind === 'incremental' ? state.cursor : undefined
  const read: Read = {
    round,
    since: cursor?.text,
    highest: cursor,
    isSecond: kind === 'second',
    startedMs: nowMs,
    next: FIRST_PAGE,
    pages: 0,
    rows: 0,
    signatures: [],
    strikes: 0,
  }
  return { ...state, round, read }
}

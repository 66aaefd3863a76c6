import type { Clock } from '../../model/clock.ts'
import { MillraceError } from '../../model/problem.ts'
import type { Walk } from '../../tables/sql/walks.ts'
import { Expiring } from './expiring.ts'
import type { Session } from './sessions.ts'

const CURSORS_MAX = 1000

export interface Cursor {
  readonly session: Session
  readonly walk: Walk
  position: number
  /** Ends with the latest fetch. Fetches take turns, so that no two give the same records. */
  turn: Promise<unknown>
}

/** The open cursors. Only the session that opened one can use it. */
export class Cursors {
  readonly #cursors: Expiring<Cursor>

  constructor(clock: Clock) {
    this.#cursors = new Expiring(CURSORS_MAX, clock)
  }

  open(session: Session, walk: Walk, position: number): string {
    const cursor = { session, walk, position, turn: Promise.resolve() }
    return this.#cursors.add(cursor, session.idleCursorTimeoutSeconds * 1000)
  }

  /** Throws a `not-found`. */
  get(session: Session, id: string): Cursor {
    const cursor = this.#cursors.use(id)
    if (cursor?.session === session) return cursor
    const cause = 'the cursor is unknown, closed or expired.'
    throw new MillraceError('not-found', {
      code: 'unknown-cursor',
      cause,
      fix: 'Open another with returnCursor.',
    })
  }

  close(session: Session, id: string): void {
    this.get(session, id)
    this.#cursors.delete(id)
  }
}

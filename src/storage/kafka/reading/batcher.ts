import type { Batch, Position, ReadLimits } from '../../log.ts'
import type { Cursor, Run } from './cursor.ts'
import { positionAt } from './cursors.ts'

/** Makes batches of what cursors have fetched. The partitions take turns, also from one batch to the next. */
export class Batcher {
  readonly #lastTurns = new WeakMap<Cursor, number>()
  #turn = 0

  take(cursors: readonly Cursor[], { messagesMax, bytesMax }: ReadLimits): Batch | undefined {
    const before = new Map(cursors.map((cursor) => [cursor, cursor.offset]))
    const runs: Run[] = []
    let count = 0
    let bytes = 0
    // A cursor that has more goes to the back of the queue, where this loop comes to it again.
    const queue = this.#inTurn(cursors)
    for (const cursor of queue) {
      if (count > 0 && (count >= messagesMax || bytes >= bytesMax)) break
      try {
        const run = cursor.take(messagesMax - count, bytesMax - bytes)
        runs.push(run)
        count += run.messages.length
        bytes += run.bytes
      } catch (error) {
        // What was taken must be handed out. The damaged batch stays, and is first in the next call.
        if (count > 0) break
        throw error
      }
      this.#lastTurns.set(cursor, ++this.#turn)
      if (cursor.waitingSinceMs !== undefined) queue.push(cursor)
    }
    if (count === 0) return undefined
    return {
      messages: runs.flatMap(({ messages }) => messages),
      backlog: cursors.reduce((sum, { backlog }) => sum + backlog, 0),
      positionAfter: (count) => positionAfter(before, runs, count),
    }
  }

  #inTurn(cursors: readonly Cursor[]): Cursor[] {
    const lastTurn = (cursor: Cursor): number => this.#lastTurns.get(cursor) ?? 0
    return cursors
      .filter(({ waitingSinceMs }) => waitingSinceMs !== undefined)
      .sort(
        (a, b) => lastTurn(a) - lastTurn(b) || (a.waitingSinceMs as number) - (b.waitingSinceMs as number),
      )
  }
}

function positionAfter(before: ReadonlyMap<Cursor, number>, runs: readonly Run[], count: number): Position {
  const reached = new Map(before)
  let left = count
  for (const { cursor, offsets, after } of runs) {
    if (left < offsets.length) {
      if (left > 0) reached.set(cursor, offsets[left] as number)
      break
    }
    reached.set(cursor, after)
    left -= offsets.length
  }
  return positionAt(reached)
}

import type { LoggedMessage } from '../../../model/message.ts'
import type { Database } from '../../../storage/sqlite/database.ts'

/**
 * How far a publisher has come. It is written with its records, and the stage's position only afterwards, so it tells
 * which of the messages that a crash brings back have been published.
 */
export interface Mark {
  /** Names the life of the stream that the offsets belong to. */
  readonly seal: string
  /** By partition, the offset after the last message that was dealt with. */
  readonly next: Readonly<Record<number, number>>
  /** The messages before those that were rejected, while the replay queue may not have them yet. */
  readonly holes: readonly Hole[]
  /** The entries of the replay queue that were published, while they may still be in it. */
  readonly replayed: readonly (readonly [id: string, part: number])[]
  /** How many records it has written. The stage's count is behind this after a crash. */
  readonly sent: number
  /** Its own table, which so keeps its records after a rename. */
  readonly tableId?: number | undefined
}

/** On Kafka, an update that changes its key has two parts at one offset. */
export type Hole = readonly [partition: number, offset: number, part: number]

/** Under another seal than the stored one, the stream is new. */
export function readMark(database: Database, name: string, seal?: string): Mark {
  const text = database.value('SELECT mark FROM _publishers WHERE name = ?', name) as string | undefined
  const mark: Mark =
    text === undefined ? { seal: '', next: {}, holes: [], replayed: [], sent: 0 } : JSON.parse(text)
  return seal === undefined || mark.seal === seal ? mark : { ...mark, seal, next: {}, holes: [], sent: 0 }
}

export function writeMark(database: Database, name: string, mark: Mark): void {
  database.run('INSERT OR REPLACE INTO _publishers VALUES (?, ?)', name, JSON.stringify(mark))
}

export function placeOf(messages: readonly LoggedMessage[], at: number): Hole {
  const { partition = 0, offset } = messages[at] as LoggedMessage
  const previous = messages[at - 1]
  return [
    partition,
    offset as number,
    Number(previous?.offset === offset && (previous?.partition ?? 0) === partition),
  ]
}

/** Moves a mark over one batch. */
export class Advance {
  readonly #mark: Mark
  readonly #next: Record<number, number>
  readonly #holes: Map<string, Hole>

  /** All that comes before the offsets in `start` is committed, rejections included. */
  constructor(mark: Mark, start: ReadonlyMap<number, number>) {
    const open = mark.holes.filter(([partition, offset]) => offset >= (start.get(partition) ?? 0))
    this.#mark = mark
    this.#next = { ...mark.next }
    this.#holes = new Map(open.map((hole) => [hole.join(), hole]))
  }

  get mark(): Mark {
    return { ...this.#mark, next: this.#next, holes: [...this.#holes.values()] }
  }

  /** Passes a message, and says whether it has still to be dealt with. */
  pass(place: Hole): boolean {
    const [partition, offset] = place
    this.#next[partition] = Math.max(this.#next[partition] ?? 0, offset + 1)
    return offset >= (this.#mark.next[partition] ?? 0) || this.#holes.delete(place.join())
  }

  reject(place: Hole): void {
    this.#holes.set(place.join(), place)
  }
}

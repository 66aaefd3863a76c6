import type { Position } from '../../storage/log.ts'
import type { Store, Table, TableSpec, Write } from '../../storage/store.ts'
import type { SavedTrail } from '../engine/trail.ts'
import type { Partway } from '../engine/transactions.ts'
import type { View } from '../view.ts'

/** Where a view keeps one stream's records, and by which settings it chose them from the stream. */
export interface Holding {
  readonly stream: string
  readonly topic?: string | undefined
  readonly table: TableSpec
  readonly rules: string
}

/** Where one generation keeps its documents, and how it keys them. */
export interface Shelf {
  readonly fingerprint: string
  readonly table: TableSpec
  /** Its table of work, which also holds its definition. */
  readonly work: TableSpec
  readonly heads: readonly { readonly id: string; readonly key: readonly string[] }[]
}

/** The first part of a rebuild. */
export interface Carryover {
  /** The tables of an earlier generation from which the records are copied. */
  readonly sources: readonly Holding[]
  /** The node that is being filled. */
  readonly node: number
  readonly after?: string | undefined
  readonly done: number
  /** Undefined while the records are being counted. */
  readonly total?: number | undefined
}

/** How far a new definition has read the streams whose records it cannot copy. */
export interface History {
  readonly streams: readonly string[]
  position: Position
  done: number
  left?: number | undefined
  /** Once it has all their past: where the view's streams ended then. */
  horizon?: Position | undefined
}

/** What a generation knows while it is built beside the one that readers see. */
export interface Building {
  readonly history: History
  /** The streams in which a transaction has begun and not ended. */
  open: readonly string[]
  /** The next message may be of the same transaction as the last. */
  isCut: boolean
  /** It is built, and only the rest of a transaction keeps it from taking over. */
  isHeld: boolean
}

/** The last part of a rebuild on the embedded store, in which the stream is told what the takeover changed. */
export interface Handover {
  readonly from: Shelf
  pass: number
  after?: string | undefined
  done: number
  readonly total: number
}

/** On a shared store, this follows the carryover. The view takes no input during either. */
export interface Move {
  /** Undefined once all documents are in the new table. */
  readonly from?: Shelf | undefined
  readonly after?: string | undefined
  readonly done: number
}

/** A visit to every document, which stands in for walking up from each change. */
export interface Sweep {
  /** Each HEAD has two: over its documents, for those that must go, and over its records. */
  readonly pass: number
  readonly after?: string | undefined
}

/** What a view knows besides its tables. It is saved with each of the view's commits, unless it has shards. */
export interface ViewState {
  readonly fingerprint: string
  readonly generation: number
  readonly holdings: readonly Holding[]
  shelf: Shelf
  /** The settings under which `epoch` began. */
  readonly output: string
  readonly epoch: number
  documentBytesMax: number
  documents: number
  /** The changes applied last, by lane, until their documents are emitted. */
  fresh: [live: SavedTrail, backfill: SavedTrail] | undefined
  /** While it is set, nothing is assembled. */
  partway?: Partway | undefined
  /** A transaction has left forwarded HEAD changes in the backlog, which go out before more input is taken. */
  draining?: boolean | undefined
  carryover: Carryover | undefined
  readonly building?: Building | undefined
  handover?: Handover | undefined
  /** Where the stage is to go on in the streams that it covers, when it is next opened. */
  resumeAt?: Position | undefined
  move?: Move | undefined
  /** Streams that a rebuild is reading from their start, whose history counts as backfill. */
  adopted: readonly string[]
  sweep: Sweep | undefined
  /** See TypeWatch. */
  leanings: number[]
  /** On a shared store: for each stream, the generation since which its records have been carried over. */
  readonly since?: readonly (readonly [stream: string, generation: number])[]
}

/** Where readers find the documents. */
export function shelfServed({ move, shelf }: ViewState): Shelf {
  return move?.from ?? shelf
}

/** Has a row for each view, and on a shared store one for each of its shards. */
export const STATE_TABLE = { name: 'views' }

export class StateRow {
  readonly #table: Table
  readonly #key: string

  constructor(table: Table, key: string) {
    this.#table = table
    this.#key = key
  }

  static async open(store: Store, view: View): Promise<StateRow> {
    return new StateRow(await store.table(STATE_TABLE), view.name)
  }

  async read(): Promise<ViewState | undefined> {
    const [row] = await this.#table.get([this.#key])
    return row && JSON.parse(row.value)
  }

  /** Changes whenever readers must turn to other tables, and costs less than the state. */
  async tag(): Promise<string | undefined> {
    return (await this.#table.getMeta([this.#key]))[0]
  }

  write(state: ViewState): Write {
    const meta = shelfServed(state).table.name + (state.handover ? '+' : '')
    return { table: this.#table, key: this.#key, value: JSON.stringify(state), meta }
  }
}

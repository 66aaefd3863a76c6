/** Entries of one kind, by the key or term that finds them. */
export type Shelf<Kept extends Entry> = Map<string, Kept>

/** Something that a view keeps in memory, to spare it a read from the store. */
export abstract class Entry {
  readonly term: string
  /** Set while the cache holds it. */
  shelf: Shelf<Entry> | undefined
  /** What the cache has counted for it. */
  bytes = 0
  used = false

  constructor(term: string) {
    this.term = term
  }

  /** Whether other entries need this one, and so must leave first. */
  abstract isNeeded(): boolean

  /** Is called as it leaves. Gives the entries that must leave with it. */
  abstract release(): readonly Entry[] | undefined
}

/**
 * One view's memory budget, for its records and its fragments. Keeping them current takes knowing of every
 * change: where the store is shared, each shard has its own, and a Journal to tell it of the others' changes.
 */
export class Cache {
  readonly #shelves: Shelf<Entry>[] = []
  readonly #bytesMax: number
  #bytes = 0
  /** Goes round all shelves, and spares each entry that was used since it last came by. */
  readonly #hand = this.#goRound()

  constructor(bytesMax: number) {
    this.#bytesMax = bytesMax
  }

  /** Undefined if there is no budget. */
  addShelf<Kept extends Entry>(): Shelf<Kept> | undefined {
    if (this.#bytesMax === 0) return undefined
    const shelf: Shelf<Kept> = new Map()
    this.#shelves.push(shelf)
    return shelf
  }

  keep<Kept extends Entry>(shelf: Shelf<Kept>, entry: Kept, bytes: number): void {
    this.drop(shelf.get(entry.term))
    shelf.set(entry.term, entry)
    entry.shelf = shelf
    this.grow(entry, bytes)
  }

  grow(entry: Entry, bytes: number): void {
    entry.bytes += bytes
    this.#bytes += bytes
  }

  drop(entry: Entry | undefined): void {
    if (!entry?.shelf) return
    entry.shelf.delete(entry.term)
    entry.shelf = undefined
    this.#bytes -= entry.bytes
    for (const dependent of entry.release() ?? []) this.drop(dependent)
  }

  clear(): void {
    for (const shelf of this.#shelves) shelf.clear()
    this.#bytes = 0
  }

  /** Returns to the budget. Call it only between assemblies. */
  trim(): void {
    while (this.#bytes > this.#bytesMax) {
      const entry = this.#hand.next().value
      if (entry.used || entry.isNeeded()) entry.used = false
      else this.drop(entry)
    }
  }

  *#goRound(): Generator<Entry, never> {
    for (;;) for (const shelf of this.#shelves) yield* shelf.values()
  }
}

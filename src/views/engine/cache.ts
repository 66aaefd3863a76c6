/** Entries of one kind, by the key or term that finds them. */
export type Bin<Kept extends Entry> = Map<string, Kept>

/** Something that a view keeps in memory, to spare it a read from the store. */
export abstract class Entry {
  readonly term: string
  /** Set while the cache holds it. */
  bin: Bin<Entry> | undefined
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
  readonly #bins: Bin<Entry>[] = []
  readonly #bytesMax: number
  #bytes = 0
  /** Goes round all bins, and spares each entry that was used since it last came by. */
  readonly #hand = this.#goRound()

  constructor(bytesMax: number) {
    this.#bytesMax = bytesMax
  }

  /** Undefined if there is no budget. */
  addBin<Kept extends Entry>(): Bin<Kept> | undefined {
    if (this.#bytesMax === 0) return undefined
    const bin: Bin<Kept> = new Map()
    this.#bins.push(bin)
    return bin
  }

  keep<Kept extends Entry>(bin: Bin<Kept>, entry: Kept, bytes: number): void {
    this.drop(bin.get(entry.term))
    bin.set(entry.term, entry)
    entry.bin = bin
    this.grow(entry, bytes)
  }

  grow(entry: Entry, bytes: number): void {
    entry.bytes += bytes
    this.#bytes += bytes
  }

  drop(entry: Entry | undefined): void {
    if (!entry?.bin) return
    entry.bin.delete(entry.term)
    entry.bin = undefined
    this.#bytes -= entry.bytes
    for (const dependent of entry.release() ?? []) this.drop(dependent)
  }

  clear(): void {
    for (const bin of this.#bins) bin.clear()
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
    for (;;) for (const bin of this.#bins) yield* bin.values()
  }
}

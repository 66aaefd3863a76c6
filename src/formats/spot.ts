import type { Path } from '../model/json.ts'

/** Where a value and its key stand in a file, as offsets, and where those inside it do. */
export class Spot {
  readonly key: number
  value: number
  #inner: Map<Path[number], Spot> | undefined

  constructor(key: number) {
    this.key = key
    this.value = key
  }

  add(step: Path[number], key: number): Spot {
    const spot = new Spot(key)
    this.#inner ??= new Map()
    this.#inner.set(step, spot)
    return spot
  }

  /** Where the path leads nowhere, the offset of the last key on the way. */
  offsetOf(path: Path, part: 'key' | 'value'): number {
    let spot: Spot = this
    for (const step of path) {
      const inner: Spot | undefined = spot.#inner?.get(step)
      if (!inner) return spot.key
      spot = inner
    }
    return spot[part]
  }
}

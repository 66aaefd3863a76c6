import { counted } from '../../runtime/operation-parts.ts'
import type { Findings } from '../../runtime/verify/verifier.ts'
import type { Audit, Sighting } from '../audit.ts'
import { type Destination, Refused, type Row } from '../destination.ts'

export interface Repair {
  readonly row: Row
  /** Undefined if the row is missing. */
  readonly found: Sighting | undefined
}

/** Writes repairs. A row that has changed since it was judged stays as it is. */
export class Mender {
  readonly #destination: Destination
  readonly #audit: Audit
  readonly #known: readonly string[]
  #refusals = 0
  #reason = ''

  constructor(destination: Destination, audit: Audit, known: readonly string[]) {
    this.#destination = destination
    this.#audit = audit
    this.#known = known
  }

  /** Gives those that the destination refused. */
  async mend<Each extends Repair>(repairs: readonly Each[]): Promise<Each[]> {
    const known = this.#known
    const unmended = await this.#butForRefused(
      repairs.filter(({ found }) => found),
      (some) =>
        this.#audit.overwrite(
          some.map(({ row, found }) => ({ row, stamp: (found as Sighting).stamp })),
          known,
        ),
    )
    const unmade = await this.#butForRefused(
      repairs.filter(({ found }) => !found),
      (some) => this.#destination.write({ rows: some.map(({ row }) => row), excluded: [], known }),
    )
    return [...unmended, ...unmade]
  }

  async remove(sightings: readonly Sighting[]): Promise<void> {
    await this.#butForRefused(sightings, (some) => this.#audit.remove(some))
  }

  report(findings: Findings): void {
    if (this.#refusals === 0) return
    const cause = `${counted(this.#refusals, 'row')} could not be mended. The last: ${this.#reason}`
    findings.notes.push({ code: 'repair-refused', cause })
  }

  async #butForRefused<Item>(
    items: readonly Item[],
    write: (items: readonly Item[]) => Promise<void>,
  ): Promise<Item[]> {
    try {
      if (items.length > 0) await write(items)
      return []
    } catch (error) {
      if (!(error instanceof Refused)) throw error
      if (items.length === 1) {
        this.#refusals++
        this.#reason = error.message
        return [...items]
      }
      const half = items.length >> 1
      const first = await this.#butForRefused(items.slice(0, half), write)
      return [...first, ...(await this.#butForRefused(items.slice(half), write))]
    }
  }
}

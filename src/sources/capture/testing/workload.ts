import type { Dice } from '../../../model/testing/dice.ts'
import type { Edit, Row, Site } from './site.ts'

export const TABLES = ['parents', 'children'] as const

/** Long enough for PostgreSQL to store it out of line. */
export function longNote(mark: number | string): string {
  return `${mark}é`.repeat(1500)
}

export function rowOf(id: number, more: Partial<Row> = {}): Row {
  return { id, parent: null, n: 0, note: `row ${id}`, ...more }
}

export function rowsUpTo(count: number, more: (id: number) => Partial<Row> = () => ({})): Row[] {
  return Array.from({ length: count }, (_, index) => rowOf(index + 1, more(index + 1)))
}

/** The view that `Site.join` is the oracle of. */
export function viewOn({ key }: Pick<Site, 'key'>): {
  from: string
  join: { children: { on: { parent: string } } }
} {
  return { from: 'parents', join: { children: { on: { parent: key } } } }
}

/** A record or a document as the site gives it. */
export function asRow(record: object): Row {
  const { _id, id = _id, children, ...rest } = record as Record<string, unknown>
  return { id, ...rest, ...(Array.isArray(children) && { children: children.map(asRow) }) } as Row
}

/** Random transactions on two tables, with moves between parents, changes of keys, long values and rollbacks. */
export class Workload {
  committed = 0
  readonly #site: Site
  readonly #dice: Dice
  readonly #ids: Record<(typeof TABLES)[number], number>
  #serial = 0

  constructor(site: Site, dice: Dice, parents: number) {
    this.#site = site
    this.#dice = dice
    this.#ids = { parents, children: 3 * parents }
  }

  /** Leaves some keys free. */
  async seed(): Promise<void> {
    for (const table of TABLES) {
      const rows = rowsUpTo(this.#ids[table], (id) => this.#values(id))
      await this.#site.create(
        table,
        rows.filter(({ id }) => id % 5 !== 0),
      )
    }
  }

  /** A transaction that fails, as in an outage, is simply not counted. */
  async transact(): Promise<void> {
    const dice = this.#dice
    const edits = Array.from({ length: 1 + dice.below(6) }, () => this.#edit())
    const end = dice.below(10) === 0 ? 'rollback' : 'commit'
    const isDone = await this.#site.transact(edits, end).then(
      () => true,
      () => false,
    )
    if (isDone && end === 'commit') this.committed++
  }

  #edit(): Edit {
    const dice = this.#dice
    const table = dice.below(3) === 0 ? 'parents' : 'children'
    const anyId = (): number => 1 + dice.below(this.#ids[table])
    const id = anyId()
    const { parent, n, note } = this.#values(id)
    const kind = dice.below(10)
    if (kind < 3) return { table, insert: { id, parent, n, note } }
    if (kind < 4) return { table, delete: id }
    if (kind < 6) return { table, id, moveTo: anyId() }
    return { table, id, set: [{ n }, { n }, { parent }, { note }][kind - 6] as Partial<Row> }
  }

  #values(id: number): Omit<Row, 'id'> {
    const dice = this.#dice
    const n = ++this.#serial
    const parent = dice.below(8) === 0 ? null : 1 + dice.below(this.#ids.parents)
    return { parent, n, note: dice.below(4) === 0 ? longNote(n) : `"${id}" \\ ${n} 🌊` }
  }
}

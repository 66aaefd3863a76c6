import type { Effects } from '../runtime/stage.ts'
import type { Store, Table, Write } from '../storage/store.ts'
import type { Delivery } from './delivery.ts'
import type { LastDeletes } from './item.ts'
import type { Learnt } from './rows.ts'

/** What a shard of a delivery remembers, besides its position. */
export interface State {
  /** Under another, it begins again. */
  readonly purpose: string
  /** The settings by which `learnt` was learnt. */
  readonly mapping: string
  readonly learnt: Learnt
  lastDeletes: LastDeletes
  /** By track, how many of the rows that the destination dropped have been counted. */
  readonly losses: Record<string, number>
}

/** Holds the states, epochs and pins of all deliveries. */
export function openStateTable(store: Store): Promise<Table> {
  return store.table({ name: 'deliveries' })
}

export class StateRow {
  readonly state: State
  /** Whether the stored position still holds. If not, the stream is delivered from its start. */
  readonly resumes: boolean
  readonly #row: Pick<Write, 'table' | 'key'>
  #saved: string | undefined

  private constructor(delivery: Delivery, row: Pick<Write, 'table' | 'key'>, saved: string | undefined) {
    const { stream, target, mappings, takesAll } = delivery
    const purpose = JSON.stringify([stream.name, target.table, target.method])
    const mapping = JSON.stringify([target.key, mappings, takesAll])
    const stored: State | undefined = saved === undefined ? undefined : JSON.parse(saved)
    const kept = stored?.purpose === purpose ? stored : undefined
    const learnt = kept?.mapping === mapping ? kept.learnt : { key: target.key, columns: [] }
    this.state = { lastDeletes: {}, losses: {}, ...kept, purpose, mapping, learnt }
    this.resumes = kept !== undefined
    this.#row = row
    this.#saved = saved
  }

  static async open(delivery: Delivery, table: Table, shard: number): Promise<StateRow> {
    const key = `state/${delivery.name}/${shard}`
    const [row] = await table.get([key])
    return new StateRow(delivery, { table, key }, row?.value)
  }

  save(effects: Effects): void {
    const value = JSON.stringify(this.state)
    if (value !== this.#saved) effects.writes.push({ ...this.#row, value })
    this.#saved = value
  }
}

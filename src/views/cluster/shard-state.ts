import { scanPages } from '../../storage/paging.ts'
import type { Store, Table, Write } from '../../storage/store.ts'
import type { EmitterState } from '../engine/emit.ts'
import type { SavedTrail } from '../engine/trail.ts'
import { STATE_TABLE, type ViewState } from '../stored/state.ts'
import type { View } from '../view.ts'

/** A list of children that was too long to store. */
export interface Omission {
  readonly target: string
  readonly field: string
}

/** What one shard of a view knows. It is saved with each of the shard's commits. */
export interface ShardState
  extends EmitterState,
    Pick<ViewState, 'generation' | 'adopted' | 'sweep' | 'leanings'> {
  readonly shardCount: number
  /** By track, until they are sent. */
  fresh: SavedTrail[] | undefined
  /** Its sweep has not begun, and so covers all backfill that any shard has applied. */
  loading: boolean
  /** Until it has come to rest after a rebuild: the messages that it has read, and the documents that it has sent for. */
  rebuild?: { read: number; swept: number } | undefined
  /** The latest few. */
  omissions: readonly Omission[]
}

/** More than the most shards. */
const ROWS_MAX = 2 ** 16

export class ShardRows {
  readonly #table: Table
  readonly #name: string

  private constructor(table: Table, name: string) {
    this.#table = table
    this.#name = name
  }

  static async open(store: Store, view: View): Promise<ShardRows> {
    return new ShardRows(await store.table(STATE_TABLE), view.name)
  }

  async read(shard: number): Promise<ShardState | undefined> {
    const [row] = await this.#table.get([`${this.#name}/${shard}`])
    return row && JSON.parse(row.value)
  }

  async all(): Promise<Map<number, ShardState>> {
    const prefix = `${this.#name}/`
    const states = new Map<number, ShardState>()
    for await (const rows of scanPages(this.#table, ROWS_MAX, prefix, `${this.#name}0`))
      for (const { key, value } of rows) states.set(Number(key.slice(prefix.length)), JSON.parse(value))
    return states
  }

  /** Whether a rebuild has yet to read some stream's history, so that the records are incomplete. */
  async isAdopting(generation: number): Promise<boolean> {
    if (generation === 1) return false
    const states = [...(await this.all()).values()]
    const isWhole = states.length === states[0]?.shardCount
    return !isWhole || states.some((state) => state.generation < generation || state.adopted.length > 0)
  }

  write(shard: number, state: ShardState): Write {
    return { table: this.#table, key: `${this.#name}/${shard}`, value: JSON.stringify(state) }
  }
}

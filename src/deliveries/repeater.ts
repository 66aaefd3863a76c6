import type { Table, Write } from '../storage/store.ts'
import type { Pending } from './item.ts'

type Request = readonly [firstId: string, length: number]

/** Remembers where the last request ended, so that after a failure or a crash it is sent again as it was. */
export class Repeater {
  readonly #row: Pick<Write, 'table' | 'key'>
  readonly #secure: (writes: readonly Write[]) => Promise<void>
  #last: Request | undefined

  private constructor(table: Table, key: string, secure: (writes: readonly Write[]) => Promise<void>) {
    this.#row = { table, key }
    this.#secure = secure
  }

  static async open(
    table: Table,
    key: string,
    secure: (writes: readonly Write[]) => Promise<void>,
  ): Promise<Repeater> {
    const repeater = new Repeater(table, key, secure)
    const [row] = await table.get([key])
    repeater.#last = row && JSON.parse(row.value)
    return repeater
  }

  /** How many items the last request had, if it began with this one. */
  lengthFrom({ change }: Pending): number | undefined {
    return this.#last?.[0] === change.row.id ? this.#last[1] : undefined
  }

  /** Comes before each request. */
  async announce(items: readonly Pending[]): Promise<void> {
    this.#last = [(items[0] as Pending).change.row.id, items.length]
    await this.#secure([{ ...this.#row, value: JSON.stringify(this.#last) }])
  }
}

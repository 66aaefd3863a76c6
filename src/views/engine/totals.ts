// Running totals: the counts and sums of the records that share a term, committed with each change to them.
// Every shard has a row of its own for a term, with the net of the changes that it applied, so none contend.

import { encode } from '../../model/code.ts'
import { type JsonObject, parseJson } from '../../model/json.ts'
import type { Row, Table, Write } from '../../storage/store.ts'
import type { Measure } from '../result.ts'
import { isShown, termsOf } from '../stored/node-row.ts'
import { totalsTerm } from '../stored/tables.ts'
import type { Edge, Lookup } from '../view.ts'
import { Tally } from './tally.ts'

/** What one turn's changes to a join's records do to its totals. */
export class TotalsChange {
  readonly #edge: Edge
  readonly #tallies = new Map<string, Tally>()

  constructor(edge: Edge) {
    this.#edge = edge
  }

  /** With `sign` -1, this version of a record has gone. */
  note(row: Row | undefined, sign: 1 | -1, known?: JsonObject | null): void {
    if (!isShown(row)) return
    const record = known ?? (parseJson(row.value) as JsonObject)
    for (const term of termsOf(row, (this.#edge.lookups[0] as Lookup).childIndex)) {
      const tally = this.#tallies.get(term) ?? new Tally(this.#edge.aggregate as Measure[])
      this.#tallies.set(term, tally)
      tally.add(record, sign)
    }
  }

  async write(table: Table, shard: number, writes: Write[]): Promise<void> {
    const changed = [...this.#tallies].flatMap(([own, tally]) => {
      const term = totalsTerm(this.#edge, own)
      return tally.save() === undefined ? [] : [{ key: term + encode(shard), term, tally }]
    })
    const rows = changed.length > 0 ? await table.get(changed.map(({ key }) => key)) : []
    for (const [index, { key, term, tally }] of changed.entries()) {
      const row = rows[index]
      if (row) tally.addSaved(row.value)
      const value = tally.save()
      writes.push(value === undefined ? { table, key, value: null } : { table, key, value, terms: [term] })
    }
  }
}

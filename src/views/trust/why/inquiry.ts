import type { Row } from '../../../storage/store.ts'
import { variationIn } from '../../stored/node-row.ts'
import type { Edge, ViewNode } from '../../view.ts'
import { type Known, known } from '../joiner.ts'
import type { Cited, Reason } from './answer.ts'
import type { Chronicle } from './chronicle.ts'
import { Rules } from './rules.ts'
import type { StoredRecords } from './stored.ts'

/** A record that is asked for by its key. Without `known`, the view does not have it. */
export interface Sought {
  readonly code: string
  readonly cited: Cited
  readonly known: Known | undefined
}

/** What the parts of one `why` share. */
export class Inquiry {
  readonly stored: StoredRecords
  readonly chronicle: Chronicle
  readonly conceal: (text: string) => string
  readonly #rules: Rules

  constructor(stored: StoredRecords, chronicle: Chronicle, conceal: (text: string) => string) {
    this.stored = stored
    this.chronicle = chronicle
    this.conceal = conceal
    this.#rules = new Rules(conceal)
  }

  /** The first of these keys that the view has. */
  async seek(node: ViewNode, codes: readonly string[]): Promise<Sought> {
    const rows = await this.stored.tableOf(node).get(codes)
    const row: Row | undefined = rows.find((each) => each?.value) ?? rows.find(Boolean)
    const text = row?.value || null
    const code = row?.key ?? (codes[0] as string)
    const cited = this.chronicle.cite(node.stream, row ? [code] : codes, text, row && variationIn(row))
    if (!row) this.chronicle.hint(cited, await this.stored.mistakeIn(node, code))
    return { code, cited, known: text === null ? undefined : known(code, text) }
  }

  cite(node: ViewNode, { key, text }: Known): Cited {
    return this.chronicle.cite(node.stream, [key], text)
  }

  hiding(node: ViewNode, record: Known): Reason[] {
    return node.shows(record.record) ? [] : this.#rules.hiding(node, record, this.cite(node, record))
  }

  parting(edge: Edge, parent: Known, child: Known): Reason[] {
    return this.#rules.parting(
      edge,
      parent,
      child,
      this.cite(edge.child, child),
      this.cite(edge.parent, parent),
    )
  }
}

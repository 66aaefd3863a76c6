import { describeFilter } from '../../../filter/describe.ts'
import { isField } from '../../../filter/syntax.ts'
import { read } from '../../../filter/values.ts'
import { type JsonObject, setField } from '../../../model/json.ts'
import { keyCode } from '../../../model/key.ts'
import { scanPages } from '../../../storage/paging.ts'
import { isShown } from '../../stored/node-row.ts'
import type { Edge, ViewNode } from '../../view.ts'
import { type Known, known } from '../joiner.ts'
import type { Reason } from './answer.ts'
import type { Inquiry } from './inquiry.ts'
import { nameOf } from './lines.ts'
import { retyped } from './rules.ts'

// These bound only the search for an explanation. Whether a record is included does not depend on them.
const PARENTS_MAX = 1000
const CLIMBS_MAX = 2000
/** No index has the records that fail `where`, so the first of a table are searched for them. */
const SCANNED_ROWS_MAX = 20_000
const SCANNED_CHARACTERS_MAX = 16 * 2 ** 20
const PAGE_ROWS = 1024

/** How near the rules come to leading from a record to the HEAD. */
const REACHES = 0
const REACHES_RETYPED = 1
const STRAYS = 2

interface Climb {
  readonly nearness: number
  /** Put off, as only the records of the best climb are to be cited. */
  explain(): Promise<Reason[]>
}

/** Climbs from a record towards the HEAD, to tell where the way breaks off. */
export class Ascent {
  readonly #inquiry: Inquiry
  readonly #path: readonly Edge[]
  readonly #head: Known
  readonly #hidden = new Map<ViewNode, Known[]>()
  #climbsLeft = CLIMBS_MAX

  constructor(inquiry: Inquiry, path: readonly Edge[], head: Known) {
    this.#inquiry = inquiry
    this.#path = path
    this.#head = head
  }

  /** A reason `absent` is left for the chronicle to spell out. */
  async reasonsAgainst(record: Known): Promise<Reason[]> {
    return (await this.#climb(this.#path.length - 1, record)).explain()
  }

  async #climb(depth: number, child: Known): Promise<Climb> {
    const inquiry = this.#inquiry
    const edge = this.#path[depth] as Edge
    const variants = retyped(edge, 'foreign', child)
    const nearnessOf = (parent: Known): number => {
      if (inquiry.stored.joiner.ties(edge, parent, child)) return REACHES
      return variants.some((variant) => inquiry.stored.joiner.ties(edge, parent, variant))
        ? REACHES_RETYPED
        : STRAYS
    }
    if (depth === 0)
      return {
        nearness: nearnessOf(this.#head),
        explain: async () => inquiry.parting(edge, this.#head, child),
      }
    const parents = (await this.#parentsOf(edge, [child, ...variants])).filter(
      (parent) => nearnessOf(parent) < STRAYS,
    )
    let best: Climb | undefined
    for (const parent of parents) {
      if (best && (best.nearness === REACHES || this.#climbsLeft <= 0)) break
      this.#climbsLeft--
      const above = await this.#climb(depth - 1, parent)
      const nearness = Math.max(above.nearness, nearnessOf(parent))
      const explain = async (): Promise<Reason[]> => [
        ...inquiry.parting(edge, parent, child),
        ...inquiry.hiding(edge.parent, parent),
        ...(await above.explain()),
      ]
      if (!best || nearness < best.nearness) best = { nearness, explain }
    }
    // Of many parents that all belong elsewhere, none says more than another.
    const isTelling = best && (best.nearness < STRAYS || (parents.length === 1 && !edge.parent.isLink))
    return best && isTelling
      ? best
      : { nearness: STRAYS, explain: () => this.#orphaned(edge, child, parents.length > 0) }
  }

  async #orphaned(edge: Edge, child: Known, hasParents: boolean): Promise<Reason[]> {
    const { parent: node, filter } = edge
    const about = this.#inquiry.cite(edge.child, child)
    const rule = this.#inquiry.conceal(
      describeFilter(filter, { local: node.label, foreign: edge.child.label }),
    )
    const kind = node.isLink ? 'link record' : 'record'
    const text = `No ${kind} of ${node.stream.name}${hasParents ? ' in this document' : ''} leads to ${nameOf(about)} by the rule (${rule}).`
    const reasons: Reason[] = [{ code: node.isLink ? 'no-link' : 'no-parent', about, rule, text }]
    const key = await this.#parentKey(edge, child)
    const parent = key === undefined ? undefined : await this.#inquiry.seek(node, [key])
    const parting = parent?.known && this.#inquiry.parting(edge, parent.known, child)
    if (parting) return parting.length > 0 ? parting : reasons
    return parent ? [...reasons, { code: 'absent', about: parent.cited, text: '' }] : reasons
  }

  /** Candidates for any of these versions of a child, with those that fail `where`. */
  async #parentsOf(edge: Edge, versions: readonly Known[]): Promise<Known[]> {
    const { stored } = this.#inquiry
    const parents = new Map<string, Known>()
    for (const version of versions) {
      const key = await this.#parentKey(edge, version)
      const row = key === undefined ? undefined : await stored.get(edge.parent, key)
      if (row?.value) parents.set(row.key, known(row.key, row.value))
      if (key !== undefined) continue
      for await (const candidates of stored.across(edge, 'foreign', version.record)) {
        for (const { key, text } of candidates) if (text !== null) parents.set(key, known(key, text))
        if (parents.size >= PARENTS_MAX) break
      }
      for (const hidden of await this.#hiddenOf(edge.parent)) parents.set(hidden.key, hidden)
    }
    return [...parents.values()]
  }

  /** Where the rule equates all of the parent's key with fields of the child. */
  async #parentKey({ filter, parent }: Edge, { record }: Known): Promise<string | undefined> {
    const fields = await this.#inquiry.stored.keyFieldsOf(parent)
    const key: JsonObject = {}
    for (const part of filter.kind === 'and' ? filter.filters : [filter]) {
      if (part.kind !== 'compare' || part.operator !== '=') continue
      const plain = [part.left, part.right].filter(isField).filter(({ take }) => take === 'value')
      const [own, other] = (['local', 'foreign'] as const).map((side) =>
        plain.find(({ root }) => root === side),
      )
      const value = other && read(record, other.path)
      const name = own?.path.length === 1 ? String(own.path[0]) : undefined
      if (name !== undefined && fields.includes(name) && value !== undefined && value !== null)
        setField(key, name, value)
    }
    return fields.length > 0 && Object.keys(key).length === fields.length
      ? keyCode(key, parent.stream.key)
      : undefined
  }

  async #hiddenOf(node: ViewNode): Promise<Known[]> {
    const hidden = this.#hidden.get(node) ?? []
    if (this.#hidden.has(node)) return hidden
    this.#hidden.set(node, hidden)
    let [count, characters] = [0, 0]
    for await (const rows of scanPages(this.#inquiry.stored.tableOf(node), PAGE_ROWS)) {
      for (const { key, value } of rows.filter((row): boolean => row.value !== '' && !isShown(row))) {
        hidden.push(known(key, value))
        characters += value.length
      }
      count += rows.length
      if (count >= SCANNED_ROWS_MAX || characters >= SCANNED_CHARACTERS_MAX) break
    }
    return hidden
  }
}

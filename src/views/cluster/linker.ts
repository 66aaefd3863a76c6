import { keyTextFromCode } from '../../model/key.ts'
import type { Problem } from '../../model/problem.ts'
import type { Effects } from '../../runtime/stage.ts'
import type { LinkLists, Row } from '../../storage/store.ts'
import { Allowance, findChildren, Overflow } from '../engine/children.ts'
import type { Records } from '../engine/records.ts'
import { documentKey, headIdIn, keyCodeIn } from '../stored/document-row.ts'
import { isShown } from '../stored/node-row.ts'
import type { Tables } from '../stored/tables.ts'
import type { Edge, View, ViewNode } from '../view.ts'
import type { ShardState } from './shard-state.ts'

/** A list is rewritten whole at each change of its members, and must leave room for the record beside it. */
export const LINKS_MAX = 10_000
const LIST_CHARACTERS_MAX = 2 ** 20
/** Of the children that are read at once. */
const CHILD_CHARACTERS_MAX = 32 * 2 ** 20
const OMISSIONS_MAX = 5

type List = readonly string[] | null

/** Is told of each record whose lists are now current. `row` is undefined if the record is not shown. */
export type Linked = (node: ViewNode, target: string, row: Row | undefined, changed: boolean) => void

/** Keeps each record's lists of children, which only other programs read. */
export class Linker {
  readonly #view: View
  readonly #tables: Tables
  readonly #records: Records
  readonly #state: ShardState

  constructor(view: View, tables: Tables, records: Records, state: ShardState) {
    this.#view = view
    this.#tables = tables
    this.#records = records
    this.#state = state
  }

  /** Deals with the first of these records, at least one and all of one node. Says how many. */
  async link(targets: readonly string[], effects: Effects, linked: Linked): Promise<number> {
    const id = headIdIn(targets[0] as string)
    const node = this.#view.nodes.find((each) => each.id === id) as ViewNode
    const prefix = documentKey(id, '')
    const beyond = targets.findIndex((target) => !target.startsWith(prefix))
    const keys = targets.slice(0, beyond === -1 ? undefined : beyond).map(keyCodeIn)
    const table = this.#tables.of(node)
    const [rows, stored = []] = await Promise.all([this.#records.get(node, keys), table.getLinks?.(keys)])
    const shown = rows.filter(isShown)
    const byEdge = await Promise.all(node.children.map((edge) => this.#listsOf(edge, shown)))
    let next = 0
    for (const [index, row] of rows.entries()) {
      const at = row ? next++ : -1
      const [target, last] = [targets[index] as string, stored[index]]
      const lists = new Map(
        node.children.map(({ field }, edge) => [field, row ? (byEdge[edge]?.[at] as List) : []]),
      )
      const changed = last ? !isSame(last, lists) : row !== undefined
      if (changed) effects.relinks.push({ table, key: keys[index] as string, lists })
      this.#noteOmissions(target, lists)
      linked(node, target, row, changed)
    }
    return rows.length
  }

  warnings(): Problem[] {
    return this.#state.omissions.map(({ target, field }) => ({
      code: 'dependency-list-omitted',
      cause: `the list dependency.${field} of ${headIdIn(target)} ${keyTextFromCode(keyCodeIn(target))} is too long, and is left out of MongoDB. Documents are not affected.`,
      fix: `Programs that read the collections must find these children by their "value" fields. A list holds up to ${LINKS_MAX.toLocaleString('en-US')} keys.`,
    }))
  }

  async #listsOf(edge: Edge, parents: readonly Row[]): Promise<List[]> {
    if (parents.length === 0) return []
    try {
      const groups = await findChildren(edge, parents, this.#records, new ListAllowance(parents.length))
      return groups.map((rows) => {
        const keys = rows.map(({ key }) => key)
        const characters = keys.reduce((sum, key) => sum + key.length, 0)
        return keys.length > LINKS_MAX || characters > LIST_CHARACTERS_MAX ? null : keys
      })
    } catch (error) {
      if (!(error instanceof Overflow)) throw error
      if (parents.length === 1) return [null]
      const half = Math.ceil(parents.length / 2)
      return [
        ...(await this.#listsOf(edge, parents.slice(0, half))),
        ...(await this.#listsOf(edge, parents.slice(half))),
      ]
    }
  }

  #noteOmissions(target: string, lists: LinkLists): void {
    const omitted = [...lists].flatMap(([field, list]) => (list ? [] : [{ target, field }]))
    if (omitted.length + this.#state.omissions.length === 0) return
    const others = this.#state.omissions.filter((omission) => omission.target !== target)
    this.#state.omissions = [...others, ...omitted].slice(-OMISSIONS_MAX)
  }
}

/** Also ends the search for children as soon as some list must be too long. */
class ListAllowance extends Allowance {
  #childrenLeft: number

  constructor(parents: number) {
    super(CHILD_CHARACTERS_MAX, parents > 1)
    this.#childrenLeft = parents * LINKS_MAX
  }

  override spend(characters: number): void {
    if (--this.#childrenLeft < 0) throw new Overflow()
    super.spend(characters)
  }
}

function isSame(stored: LinkLists, lists: LinkLists): boolean {
  return [...lists].every(([field, list]) => {
    const last = stored.get(field)
    return list && last
      ? list.length === last.length && list.every((key, at) => key === last[at])
      : list === last
  })
}

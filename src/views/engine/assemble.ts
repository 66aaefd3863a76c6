import type { Row } from '../../storage/store.ts'
import { type Edge, joinedNode, type Lookup, type Shape, type ViewNode } from '../view.ts'
import { findAggregates } from './aggregate.ts'
import { Allowance, findJoined } from './children.ts'
import { Fragment, type Fragments, isByTerm } from './fragments.ts'
import { ownText } from './projection.ts'
import type { Records } from './records.ts'
import { Tally } from './tally.ts'

/** For each of a node's joins, the fragment of each record. Undefined where a record can have no children. */
type Joined = readonly (readonly (Fragment | undefined)[])[]

/** What the joins of one slice may each give. */
interface Budget {
  readonly charactersMax: number
  /** The slice has several documents. */
  readonly isShared: boolean
}

/**
 * Step three: makes documents from the stored records, a level at a time for a whole slice, so that the
 * round trips to the store follow the graph's depth. Record text is spliced, never printed again.
 */
export class Assembler {
  readonly #records: Records
  readonly #fragments: Fragments
  readonly #shape: Shape

  constructor(records: Records, fragments: Fragments, shape: Shape) {
    this.#records = records
    this.#fragments = fragments
    this.#shape = shape
  }

  /** Each record with all that is joined to it. Throws `Overflow` if a join gives more than `charactersMax`. */
  async assemble(node: ViewNode, rows: readonly Row[], charactersMax: number): Promise<string[]> {
    return this.#splice(
      node,
      rows,
      await this.#join(node, rows, { charactersMax, isShared: rows.length > 1 }),
    )
  }

  async #join(node: ViewNode, rows: readonly Row[], budget: Budget): Promise<Joined> {
    const joined: (Fragment | undefined)[][] = []
    for (const edge of node.children) joined.push(await this.#fragmentsOf(edge, rows, budget))
    return joined
  }

  #splice(node: ViewNode, rows: readonly Row[], joined: Joined): string[] {
    const nested = this.#shape === 'nested' && !node.pluck
    if (node.children.length === 0 && !nested) return rows.map((row) => ownText(node, row))
    const names = node.children.map(({ field }) => `,${JSON.stringify(field)}:`)
    return rows.map((row, index) => {
      const own = nested && !node.select ? row.value : ownText(node, row)
      let text = nested ? `{"value":${own},"dependencies":{` : own.slice(0, -1)
      for (let number = 0; number < names.length; number++) {
        const name = names[number] as string
        const isFirstField = number === 0 && (nested || text.length === 1)
        text += isFirstField ? name.slice(1) : name
        text += joined[number]?.[index]?.text ?? emptyText(node.children[number] as Edge)
      }
      return text + (nested ? '}}' : '}')
    })
  }

  async #fragmentsOf(edge: Edge, parents: readonly Row[], budget: Budget): Promise<(Fragment | undefined)[]> {
    if (!isByTerm(edge)) {
      const fragments = parents.map(() => new Fragment(''))
      await this.#fill(edge, fragments, parents, budget)
      return fragments
    }
    const { parentIndex } = edge.lookups[0] as Lookup
    const bin = this.#fragments.bin(edge)
    const missing = new Map<string, Fragment>()
    const askers: Row[] = []
    const fragments = parents.map((parent) => {
      const term = parent.terms[parentIndex] as string | null
      if (term === null) return undefined
      let fragment = bin?.get(term) ?? missing.get(term)
      if (fragment) fragment.used = true
      else {
        fragment = new Fragment(term)
        missing.set(term, fragment)
        askers.push(parent)
      }
      return fragment
    })
    if (askers.length > 0) await this.#fill(edge, [...missing.values()], askers, budget)
    return fragments
  }

  async #fill(
    edge: Edge,
    fragments: readonly Fragment[],
    parents: readonly Row[],
    budget: Budget,
  ): Promise<void> {
    const allowance = (): Allowance => new Allowance(budget.charactersMax, budget.isShared)
    if (edge.aggregate) {
      const aggregates = await findAggregates(edge, parents, this.#records, allowance())
      for (const [index, fragment] of fragments.entries()) {
        fragment.text = aggregates[index] as string
        this.#fragments.keep(edge, fragment, [])
      }
      return
    }
    const groups = await findJoined(edge, parents, this.#records, allowance())
    const rows: Row[] = []
    for (const group of groups) for (const row of group) rows.push(row)
    const joined = await this.#join(joinedNode(edge), rows, budget)
    const texts = this.#splice(joinedNode(edge), rows, joined)
    allowance().spend(texts.reduce((sum, text) => sum + text.length, 0))
    const isKept = this.#fragments.bin(edge) !== undefined
    let start = 0
    for (const [index, fragment] of fragments.entries()) {
      const end = start + (groups[index] as Row[]).length
      fragment.text = textOf(edge, texts.slice(start, end), isKept)
      if (isKept) this.#fragments.keep(edge, fragment, fragmentsBetween(joined, start, end))
      start = end
    }
  }
}

function emptyText(edge: Edge): string {
  return edge.aggregate ? new Tally(edge.aggregate).text() : textOf(edge, [])
}

/** Text that is kept is copied into one piece. Other text is copied only once, with its whole document. */
function textOf(edge: Edge, children: readonly string[], isKept = false): string {
  if (edge.one) return children[0] ?? 'null'
  if (children.length === 0) return '[]'
  if (!isKept) return `[${children.reduce((text, child) => `${text},${child}`)}]`
  const pieces = ['[']
  for (const child of children) pieces.push(child, ',')
  pieces[pieces.length - 1] = ']'
  return pieces.join('')
}

function fragmentsBetween(joined: Joined, start: number, end: number): Fragment[] {
  const between: Fragment[] = []
  for (const fragments of joined) {
    for (let index = start; index < end; index++) {
      const fragment = fragments[index]
      if (fragment) between.push(fragment)
    }
  }
  return between
}

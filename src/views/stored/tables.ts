import { encode } from '../../model/code.ts'
import type { Store, Table, TableSpec } from '../../storage/store.ts'
import type { Edge, View, ViewNode } from '../view.ts'
import { exposureOf } from './sinks.ts'
import type { Shelf, ViewState } from './state.ts'

/** The tables of one generation of a view. Each change of its definition begins a new generation. */
export class Tables {
  readonly documents: Table
  /** The durable lists of work: see Backlog. */
  readonly work: Table
  /** Only if some aggregate has running totals. */
  readonly totals: Table | undefined
  readonly #nodes: readonly Table[]

  private constructor(documents: Table, work: Table, totals: Table | undefined, nodes: readonly Table[]) {
    this.documents = documents
    this.work = work
    this.totals = totals
    this.#nodes = nodes
  }

  static async open(store: Store, view: View, generation: number): Promise<Tables> {
    const nodes: Table[] = []
    for (const node of view.nodes)
      nodes.push(
        await store.table({
          ...nodeTableSpec(view, generation, node),
          exposure: exposureOf(view, node, generation),
        }),
      )
    const shelf = shelfOf(view, generation)
    const work = await store.table(shelf.work)
    const totals = view.edges.some((edge) => edge.totals)
      ? await store.table({
          name: `${generationPrefix(view, generation)}totals`,
          indexes: [{ multi: false }],
        })
      : undefined
    return new Tables(await store.table(shelf.table), work, totals, nodes)
  }

  of(node: ViewNode): Table {
    return this.#nodes[node.number] as Table
  }
}

/** The one term by which the running totals of all shards are found. */
export function totalsTerm(edge: Edge, term: string): string {
  return encode(edge.child.number) + term
}

export function shelfOf(view: View, generation: number): Shelf {
  const prefix = generationPrefix(view, generation)
  return {
    fingerprint: view.fingerprint,
    table: { name: `${prefix}documents`, indexes: view.indexes.map(() => ({ multi: true })) },
    work: { name: `${prefix}work` },
    heads: view.heads.map(({ id, stream }) => ({ id, key: stream.key })),
  }
}

/** Only a view with shards has one. */
export function openJournalTable(store: Store, view: View, generation: number): Promise<Table> {
  return store.table({ name: `${generationPrefix(view, generation)}journal` })
}

/** Named by the fingerprint too, so that a table left by a crash never meets another definition. */
export function nodeTableSpec(view: View, generation: number, node: ViewNode): TableSpec {
  const indexes = node.indexes.map(({ multi }) => ({ multi }))
  return { name: `${generationPrefix(view, generation)}${node.number}`, indexes }
}

/** Spares later ones, which a worker that has been replaced and does not know it yet may see. */
export async function dropOtherGenerations(store: Store, view: View, generation: number): Promise<void> {
  const common = `view/${view.name}/generation/`
  for (const name of await store.tables()) {
    if (!name.startsWith(common) || name.startsWith(generationPrefix(view, generation))) continue
    if (Number.parseInt(name.slice(common.length), 10) <= generation) await store.drop(name)
  }
}

/** On the embedded store, which has one worker: drops all that this state has no use for, later ones too. */
export async function dropGenerationsBut(store: Store, viewName: string, state: ViewState): Promise<void> {
  const prefixOf = (name: string): string => name.slice(0, name.lastIndexOf('/'))
  const kept = [state.shelf, state.handover?.from].map((shelf) => shelf && prefixOf(shelf.table.name))
  for (const name of await store.tables())
    if (name.startsWith(`view/${viewName}/generation/`) && !kept.includes(prefixOf(name)))
      await store.drop(name)
}

function generationPrefix(view: View, generation: number): string {
  return `view/${view.name}/generation/${generation}-${view.fingerprint}/`
}

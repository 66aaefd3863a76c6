import type { Branch, BranchSide, JoinPlan } from '../filter/plan.ts'
import type { Filter } from '../filter/syntax.ts'
import type { JsonObject, Path } from '../model/json.ts'
import type { StreamDefinition } from '../model/stream.ts'
import type { MODES, SHAPES } from './definition/settings.ts'
import type { Arrangement, Projection } from './result.ts'
import type { DocumentIndex } from './serving/indexes/declared.ts'

export type Mode = (typeof MODES)[number]
export type Shape = (typeof SHAPES)[number]

/** A view, checked and planned. */
export interface View {
  readonly name: string
  /** The stream that it writes. */
  readonly output: string
  readonly mode: Mode
  readonly shape: Shape
  /** Those of its documents. */
  readonly indexes: readonly DocumentIndex[]
  /** Names the tables that other programs may read. Present exactly if the store is shared. */
  readonly sinkId: string | undefined
  /** Other programs do read those tables, and need their lists of children. */
  readonly outsideReaders: boolean
  readonly compressionWindowMs: number
  /** Undefined on the embedded log. */
  readonly topicOf: (stream: string) => string | undefined
  /** Each parent comes before its children. */
  readonly nodes: readonly ViewNode[]
  /** The nodes without a parent, whose records give documents. */
  readonly heads: readonly ViewNode[]
  readonly edges: readonly Edge[]
  /** Those of deeper nodes come first, which is the order of walking up. */
  readonly lookups: readonly Lookup[]
  /** Covers everything that decides what is stored or emitted. */
  readonly fingerprint: string
  readonly origin: Origin
}

/** A view's link to the project, by which its earlier definitions can go on during a rebuild. */
export interface Origin {
  /** The definition, to be stored. */
  text(): string
  /** Plans a stored definition under the project as it now is. Undefined if that cannot be done. */
  plan(text: string): View | undefined
  /** False for a stream that has passed to another stage. */
  mayWrite(stream: string): boolean
}

export interface ViewLimits {
  readonly documentBytesMax: number
  /** This view's share of the cache. */
  readonly cacheBytesMax: number
}

export type NodeIndex = Pick<BranchSide, 'multi' | 'signature' | 'terms'>

export interface ViewNode extends Projection {
  /** Its place in `View.nodes`. */
  readonly number: number
  readonly id: string
  readonly label: string
  readonly stream: StreamDefinition
  readonly where: Filter
  /** Whether a record may appear at all: it passes `where`, and is not flagged as deleted. */
  readonly shows: (record: JsonObject) => boolean
  /** It is the `through` of a join. */
  readonly isLink: boolean
  /** The values that assembly reads, besides its terms and what documents show. */
  readonly consulted: readonly Path[]
  readonly parents: readonly Edge[]
  readonly children: readonly Edge[]
  /** The indexes of its table. */
  readonly indexes: readonly NodeIndex[]
}

export interface Edge extends Arrangement {
  readonly id: string
  readonly parent: ViewNode
  readonly child: ViewNode
  /** The field of the parent that holds the children. */
  readonly field: string
  /** With `through`, the edge from the link to the records that fill the field. The arrangement is of those. */
  readonly onward: Edge | undefined
  /** Set if its aggregate has running totals: the child's indexes that lead to each `min` and `max`. */
  readonly totals: { readonly extremes: readonly number[] } | undefined
  readonly filter: Filter
  /** The same rule as a Farm Data edge filter. */
  readonly edgeFilter: unknown
  readonly plan: JoinPlan
  /** Decides on the pairs that the look-ups find. Undefined if they all match. */
  readonly residual: ((parent: JsonObject, child: JsonObject) => boolean) | undefined
  readonly lookups: readonly Lookup[]
}

/** One branch of an edge's plan, with the index that serves it at each end. */
export interface Lookup {
  readonly edge: Edge
  readonly branch: Branch
  readonly parentIndex: number
  readonly childIndex: number
  /** Where a limit keeps the first of an order: the child's index that has them in it. */
  readonly sortedIndex: number | undefined
}

export function isHead(node: ViewNode): boolean {
  return node.parents.length === 0
}

/** Whether a parent finds its candidates by a single term, and so each once and in key order. */
export function hasOneProbe({ lookups }: Pick<Edge, 'lookups'>): boolean {
  return lookups.length === 1 && lookups.every(({ branch }) => !branch.ranged && !branch.local.multi)
}

/** The node whose records a join shows. */
export function joinedNode(edge: Edge): ViewNode {
  return (edge.onward ?? edge).child
}

export function streamsOf(view: View): string[] {
  return [...new Set(view.nodes.map(({ stream }) => stream.name))]
}

import type { Filter } from '../../filter/syntax.ts'
import type { Path } from '../../model/json.ts'
import type { Arrangement, Projection } from '../result.ts'

/** A view's graph as either form of settings gives it, before streams are looked up and joins are planned. */
export interface Outline {
  /** Each parent comes before its children. */
  readonly nodes: readonly NodeOutline[]
  readonly edges: readonly EdgeOutline[]
}

export interface NodeOutline extends Projection {
  /** Unique within the view. */
  readonly id: string
  /** What sentences call it. */
  readonly label: string
  readonly stream: string
  /** Reads the record as `local`. */
  readonly where: Filter
  /** It is the `through` of a join. */
  readonly isLink: boolean
  /** Where the node stands in the view's settings. */
  readonly path: Path
  /** Where its stream is named. */
  readonly streamPath: Path
}

export interface EdgeOutline extends Arrangement {
  readonly id: string
  readonly parent: NodeOutline
  readonly child: NodeOutline
  /** The field of the parent that holds the children. */
  readonly field: string
  readonly filter: Filter
  /** The same rule as a Farm Data edge filter. */
  readonly edgeFilter: unknown
  readonly path: Path
}

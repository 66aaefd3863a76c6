import type { Connection } from '../connections/settings.ts'
import type { Filter } from '../filter/syntax.ts'
import type { Path } from '../model/json.ts'
import type { StreamDefinition } from '../model/stream.ts'
import type { Target } from './destination.ts'
import type { DeliverySettings } from './settings.ts'
import type { System } from './systems.ts'

/** A column, and the field of the record that fills it. */
export interface Mapping {
  readonly column: string
  readonly path: Path
}

/** A delivery that has been checked and planned. */
export interface Delivery {
  readonly name: string
  readonly settings: DeliverySettings
  /** For a view, with the key and the types that its documents have from their HEAD. */
  readonly stream: StreamDefinition
  readonly connection: Connection
  readonly system: System
  readonly target: Target
  readonly where: Filter | undefined
  /** Those that the settings list, and the variation and the flags. */
  readonly mappings: readonly Mapping[]
  /** Whether every field of a record also goes to the column of its name. */
  readonly takesAll: boolean
}

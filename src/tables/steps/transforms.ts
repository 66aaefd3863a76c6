import type { Clock } from '../../model/clock.ts'
import type { Limits } from '../../model/limits.ts'
import type { Logger } from '../../model/logger.ts'
import type { Script } from '../../sandbox/contract.ts'
import type { Registry } from '../catalog/registry.ts'
import type { Table } from '../catalog/table.ts'
import type { TableFile } from '../file/table-file.ts'
import type { Draft } from './step.ts'

export interface TransformsParts {
  readonly file: TableFile
  readonly registry: Registry
  readonly clock: Clock
  readonly logger: Logger
  readonly limits: Limits
  /** A script of the project, by the path that a step gives. Throws a `ScriptError`. */
  scriptAt(path: string): Promise<Script>
}

/** Runs tables' steps. */
export class Transforms {
  constructor(_parts: TransformsParts) {}

  /**
   * Changes the draft in place. A step that fails is noted in the record, and nothing is thrown. It gives a promise only
   * if a script has to run, and a table's promises resolve in the order of the calls.
   */
  apply(_table: Table, _draft: Draft): Promise<void> | undefined {
    return undefined
  }

  async close(): Promise<void> {}
}

import type { Report } from '../model/problem.ts'
import type { FoundStream } from '../runtime/feature.ts'
import type { Task } from '../runtime/stage.ts'
import type { Store } from '../storage/store.ts'

export interface KnownTable {
  /** As `status` shows it. */
  readonly label: string
  /** Other names that users may give it. */
  readonly aliases: readonly string[]
}

/** What the feature needs of every type of source. Paths of findings begin at the source's own settings. */
export interface Source extends Omit<Task, 'kind'> {
  /** What `check` prints. */
  describe(): string[]
  /**
   * Asks the outside system whether it fits the settings, and changes nothing there. One that is away is a warning.
   * A source that has tables gives their streams, if it could ask.
   */
  inspect(report: Report): Promise<readonly FoundStream[] | undefined>
  /** Only a source that has tables: those that it has captured. */
  tables?(store: Store): Promise<KnownTable[]>
  /** Removes what it has set up on its server, and names that. */
  detach?(store: Store): Promise<string[]>
}

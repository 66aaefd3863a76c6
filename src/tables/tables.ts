import type { Engine } from './engine.ts'

/** What operations work with. The file is opened, and its code loaded, when it is first needed. */
export interface Tables {
  /** Throws a `MillraceError` on a worker that does not hold the tables. */
  engine(): Promise<Engine>
}

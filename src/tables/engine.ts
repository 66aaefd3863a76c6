import type { Clock } from '../model/clock.ts'
import type { Limits } from '../model/limits.ts'
import type { Logger } from '../model/logger.ts'
import type { SandboxLimits, Script } from '../sandbox/contract.ts'
import { unusableData } from '../storage/sqlite/database.ts'
import { isDiskFull } from '../storage/sqlite/driver.ts'
import type { Catalog } from './catalog/catalog.ts'
import { Editor } from './catalog/editor.ts'
import { reconcile } from './catalog/reconcile.ts'
import { Registry } from './catalog/registry.ts'
import type { Declaration } from './catalog/table.ts'
import { Topics } from './catalog/topics.ts'
import { TableFile } from './file/table-file.ts'
import { Appender } from './records/appender.ts'
import type { InputService } from './records/fields.ts'
import { Intake } from './records/intake.ts'
import { Reader } from './records/reader.ts'
import { INPUT_SERVICES } from './records/services.ts'
import { Queries } from './sql/queries.ts'
import { Jobs } from './steps/jobs.ts'
import { Packages } from './steps/packages.ts'
import { Traces } from './steps/traces.ts'
import { Transforms } from './steps/transforms.ts'
import { Trials } from './steps/trials.ts'

export interface EngineOptions {
  readonly folder: string
  readonly declarations: readonly Declaration[]
  /** Whether records that are inserted must be left for a broker. */
  readonly hasBroker: boolean
  readonly limits: Limits
  readonly clock: Clock
  readonly logger: Logger
  readonly services?: readonly InputService[]
  readonly scriptLimits?: SandboxLimits
  /** A script of the project, by the path that a step gives. `source` stands in for its text. Throws a `ScriptError`. */
  scriptAt(path: string, source?: string): Promise<Script>
  /** The text of such a script. Undefined if it cannot be read. */
  sourceAt(path: string): Promise<string | undefined>
}

/** The tables, open: their parts, put together. */
export class Engine {
  readonly options: EngineOptions
  readonly file: TableFile
  readonly registry: Registry
  /** These three work within `file.write`. */
  readonly editor: Editor
  readonly topics: Topics
  readonly appender: Appender
  readonly reader: Reader
  readonly queries: Queries
  readonly packages: Packages
  readonly traces: Traces
  readonly transforms: Transforms
  readonly trials: Trials
  readonly jobs: Jobs
  readonly intake: Intake

  private constructor(file: TableFile, options: EngineOptions) {
    const { declarations, hasBroker, services = INPUT_SERVICES } = options
    const registry = new Registry(file, declarations)
    this.options = options
    this.file = file
    this.registry = registry
    this.editor = new Editor(file.database, registry, services)
    this.topics = new Topics(this.editor, registry)
    this.appender = new Appender(file, registry, hasBroker)
    this.reader = new Reader(file)
    this.queries = new Queries(file, options.limits, options.clock)
    this.packages = new Packages(file, registry, options.clock)
    this.traces = new Traces(file.database)
    const { editor, topics, appender, reader, packages, traces } = this
    const parts = { ...options, file, registry, editor, topics, appender, reader, packages, traces }
    this.transforms = new Transforms(parts)
    this.trials = new Trials(parts)
    this.jobs = new Jobs(parts)
    this.intake = new Intake({ ...parts, transforms: this.transforms })
  }

  static async open(options: EngineOptions): Promise<Engine> {
    const engine = new Engine(await TableFile.open(options.folder), options)
    try {
      await engine.file.write(() => {
        reconcile(engine.editor, options.declarations)
        engine.registry.settle()
      })
      return engine
    } catch (error) {
      await engine.close()
      throw isDiskFull(error) ? unusableData(error, options.folder) : error
    }
  }

  get catalog(): Catalog {
    return this.registry.catalog
  }

  async close(): Promise<void> {
    try {
      await this.queries.close()
      await Promise.all([this.jobs.close(), this.transforms.close()])
    } finally {
      await this.file.close()
    }
  }
}

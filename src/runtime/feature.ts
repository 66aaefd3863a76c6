import type { ZodType, z } from 'zod'
import type { Secret } from '../connections/environment.ts'
import type { Connection } from '../connections/settings.ts'
import type { Json, Path } from '../model/json.ts'
import type { Limits } from '../model/limits.ts'
import type { Logger } from '../model/logger.ts'
import type { Problem, Report } from '../model/problem.ts'
import type { FieldType, Inheritance, StreamDefinition } from '../model/stream.ts'
import type { Exposure, Store } from '../storage/store.ts'
import type { Resident } from './resident.ts'
import type { Runtime } from './runtime.ts'
import type { Stage, Task } from './stage.ts'
import type { Verifier } from './verify/verifier.ts'

/** A stream that a stage writes. */
export interface Output {
  readonly definition: StreamDefinition
  readonly path: Path
  /** Other stages that say so may write it too. */
  readonly isShared?: boolean
  /** Gives the definition in full, where that follows from other streams'. It is not asked if the stream has two writers. */
  readonly inherit?: Inheritance | undefined
}

/** A stream that a stage reads. */
export interface Input {
  readonly stream: string
  readonly path: Path
  /** Its messages only answer work that has begun, so a cycle through it comes to an end. */
  readonly isAwaited?: boolean
}

/** Where a stage meets the streams. Paths begin inside its feature's section. */
export interface Wiring {
  readonly name: string
  readonly kind: string
  readonly path: Path
  readonly reads: readonly Input[]
  readonly writes: readonly Output[]
  /** Streams that others write because of what it does. They count in the search for cycles. */
  readonly causes?: readonly string[]
  /** Stages that hand it records with no stream between them. */
  readonly fedBy?: readonly string[]
  /** Only where an outside system decides on streams too: whether one that was found there is still the stage's. */
  claims?(found: FoundStream): boolean
}

/** A stream as an outside system describes it. It is stored, so that commands need not ask. */
export interface FoundStream {
  readonly name: string
  /** What the system calls it, such as a schema and a table. */
  readonly origin: readonly string[]
  readonly key: readonly string[]
  readonly fields: readonly (readonly [name: string, type: FieldType])[]
}

/** By the name of the stage that writes them. */
export type FoundStreams = ReadonlyMap<string, readonly FoundStream[]>

/** Reads a view's documents as they were last emitted. */
export interface DocumentReader {
  /** The first of these that has one. Each is a key, or the value of a one-field key. Throws a `usage` if it is neither. */
  get(keys: readonly Json[], head?: string): Promise<string | undefined>
}

/** A view, as other features see it. */
export interface ViewAccess {
  /** The ids of its HEAD nodes. */
  readonly heads: readonly string[]
  open(store: Store): DocumentReader
}

/** What a feature is handed to plan with. Nothing is open yet. */
export interface Givens {
  stream(name: string): StreamDefinition
  /** The name of the stage that writes a stream. */
  writerOf(stream: string): string | undefined
  writtenBy(stage: string): string[]
  /** Whether a view makes a document of each of the stream's records. */
  isHead(stream: string): boolean
  /** By name. */
  readonly views: ReadonlyMap<string, ViewAccess>
  /** Where relative paths begin. */
  readonly folder: string
  /** By name. One whose settings are at fault, which has been reported, is undefined. */
  readonly connections: ReadonlyMap<string, Connection | undefined>
  readonly limits: Limits
  /** The memory that all of a process's caches share. */
  readonly cacheBytes: number
  /** Whether several workers, and other programs, may use the store. */
  readonly shared: boolean
  /** With a shared store, the worker that holds the integration tables, if the settings name it. */
  readonly tablesWorker?: string | undefined
  /** Where a stream's messages are, if the settings decide that. Under another name they are other messages. */
  topicOf(stream: string): string | undefined
  /** Checks the project's wiring with these stages, and the streams that they make known, added to it. */
  checkWith(wirings: readonly Wiring[], streams: readonly string[], report: Report): void
  /** Hides the values of variables in a text that quotes one section of the settings. */
  conceal(section: string, text: string): string
  /** Each use of a variable in one section of the settings. */
  secretsOf(section: string): readonly Secret[]
  /** Puts the values back, of the variables that the section now uses. */
  reveal(section: string, text: string): string
  /** Under `millrace test`: what takes the place of the feature's outside systems, in the form that it declares. */
  readonly outside?: unknown
}

/** Where a project is open. */
export interface Premises {
  readonly dataFolder: string
  readonly logger: Logger
}

/** A stage that only the store knows. */
export interface StoredStage {
  readonly wiring: Wiring
  /** As `describe` gives them. */
  readonly lines: readonly string[]
}

export interface Plan<Service> {
  readonly stages: readonly Stage[]
  readonly tasks?: readonly Task[]
  readonly residents?: readonly Resident[]
  /** The tables that other programs may read, as `indexer` makes them. */
  readonly exposed?: readonly Exposure[]
  /** What it adds to the `Givens` of the features that are planned after it. */
  readonly views?: ReadonlyMap<string, ViewAccess>
  /** Its stages look up many rows of the store, which is then worth a large cache. */
  readonly keepsRecords?: boolean
  /** What its stages make outside takes its types from the catalog, for good. */
  readonly fixesTypes?: boolean
  /** What `check` prints. The lines of a stage begin with its kind and its name, and end with an empty one. */
  describe(): string[]
  /** The stages that were added through the API, and are at work. */
  storedStages?(service: Service): Promise<StoredStage[]>
  /** Like `inspect`, and before it. The project is then planned again, with these streams in its catalog. */
  survey?(report: Report): Promise<FoundStreams>
  /** Asks outside systems whether they fit the plan, and changes nothing there. Paths begin inside the section. */
  inspect?(report: Report): Promise<void>
  /** After `inspect`, also one that found faults: the absolute paths of the files that it was made from. */
  files?(): string[]
  /** What `check` adds: the work that the next `run` will find in the stored data. No table may be made. */
  forecast?: ((store: Store) => Promise<string[]>) | undefined
  /** What `run` should point out of the stored data, as it starts. */
  warnings?(store: Store): Promise<Problem[]>
  /** What the feature's operations work with, once the data is open. */
  serve(runtime: Runtime, premises: Premises): Service
  /** One for each of its stages that `verify` can check. */
  verifiers?(runtime: Runtime, premises: Premises): readonly Verifier[]
  /** Comes when `run` starts, before any stage works. */
  begin?(service: Service): Promise<void>
  /** Comes once the stages work, before HTTP is served. Gives what `run` should point out. */
  begun?(service: Service, signal?: AbortSignal): Promise<Problem[]>
  /** Closes what `serve` gave, once the runtime has stopped. */
  close?(service: Service): Promise<void>
}

/** A section whose own settings are checked, which is enough to make the catalog. */
export interface Draft<Service> {
  readonly wirings: readonly Wiring[]
  /** What it says of streams that it does not write alone. */
  readonly streams?: readonly StreamDefinition[]
  plan(givens: Givens): Plan<Service>
}

/** Of a section that asks for nothing. A feature that gives this need not load its code, which every command would wait for. */
export function idleDraft<Service>(serve: (runtime: Runtime, givens: Givens) => Service): Draft<Service> {
  return {
    wirings: [],
    plan: (givens) => ({ stages: [], describe: () => [], serve: (runtime) => serve(runtime, givens) }),
  }
}

/** One section of the project file, and all that follows from it. */
export interface Feature<Schema extends ZodType = ZodType, Service = unknown> {
  readonly settings: Schema
  /**
   * This, and then `plan`, report all that is wrong. After an error, the plan is not used.
   * `sections` has the settings of all, for a feature that has two.
   */
  draft(
    settings: z.output<Schema>,
    report: Report,
    sections: Readonly<Record<string, unknown>>,
  ): Draft<Service> | Promise<Draft<Service>>
}

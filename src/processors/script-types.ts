// For the authors of scripts: `import type { ProcessorScript } from 'millrace'`.

/** A number with more digits than JavaScript keeps. Inside a script, `ExactNumber` is also a global class. */
export interface ScriptExactNumber {
  readonly text: string
  toString(): string
  /** The nearest plain number. */
  valueOf(): number
}

/** The type of that global. A script may also import `ExactNumber` from the package. */
export type ScriptExactNumberClass = new (text: string) => ScriptExactNumber

/** Whatever a JSON number may arrive as. */
export type ScriptNumber = number | bigint | ScriptExactNumber

// biome-ignore lint/suspicious/noExplicitAny: a script that names no types should still compile.
type Untyped = any
type Fields = Record<string, Untyped>

/** `r`, `c` and `u` give the record as it is now. `d` deletes it. */
export type ChangeEvent<Row = Fields> =
  | { op: 'r' | 'c' | 'u'; before?: Partial<Row> | null; after: Row; source?: Fields; ts_ms?: number }
  | { op: 'd'; before?: Partial<Row> | null; after?: null; source?: Fields; ts_ms?: number }

export interface InputMessage<Payload = ChangeEvent, Key = Fields> {
  key: Key
  /** Null in a tombstone. */
  payload: Payload | null
  headers: Record<string, string>
}

export interface OutputMessage<Payload = object, Key = object> {
  key: Key
  payload: Payload | null
  /** The default is those of the input. */
  headers?: Record<string, string>
  /** One of the processor's `to`. The default is the first. */
  stream?: string
}

/** Its methods reject with a `ScriptCacheError`. */
export interface ScriptCache<Value = Untyped> {
  get(key: unknown): Promise<{ op: 'get'; value: Value; v: number } | undefined>
  set(key: unknown, value: Value): Promise<{ op: 'set'; v: number }>
  update(key: unknown, value: Value, v: number): Promise<{ op: 'update'; v: number }>
  delete(key: unknown): Promise<{ op: 'delete'; value: Value } | undefined>
}

export type ScriptCacheError = Error &
  (
    | { cause: 'NotFound' }
    | { cause: 'AlreadyExists' | 'ConcurrentModification'; payload: { value: unknown; v: number } }
    | { cause: 'Unimplemented'; payload: { op: 'set' | 'update' | 'delete' } }
    | { cause: 'Unhandled'; payload: string }
  )

export interface ScriptCaches {
  /** The name must be one of the processor's `caches`. */
  <Value = Untyped>(name: string): ScriptCache<Value>
  readonly hash: { readonly md5: { digest(data: string | ArrayBuffer | Uint8Array): Promise<string> } }
}

type Result<Payload> = readonly OutputMessage<Payload>[] | null | undefined

/** The default export of a processor's script. */
export type ProcessorScript<Input = ChangeEvent, Output = object> = (
  message: InputMessage<Input>,
  caches: ScriptCaches,
) => Result<Output> | Promise<Result<Output>>

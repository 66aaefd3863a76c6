import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Sandbox, Script } from '../sandbox/contract.ts'
import { ScriptError, scriptName } from '../sandbox/script-error.ts'

type Open = (script: Script) => Promise<Sandbox>

export interface LoadedScript {
  readonly script: Script
  readonly sandbox: Sandbox
}

/** A processor's script, as all its shards in this process share it. Only one that loads becomes `current`. */
export class ScriptFile {
  current: Script | undefined
  /** The absolute paths of all that the last attempt read or looked for. */
  files: readonly string[]
  readonly #path: string
  readonly #folder: string
  /** Stands in for the file's text. */
  readonly #edit: string | undefined
  /** Of the files of `current`. */
  #stamp: string | undefined

  constructor(path: string, folder: string, edit?: string) {
    this.#edit = edit
    this.#path = path
    this.#folder = folder
    this.files = [resolve(folder, path)]
  }

  get name(): string {
    return scriptName(this.#path, this.#folder)
  }

  /** As it is on disk now. Undefined if it cannot be read. */
  async source(): Promise<string | undefined> {
    return (await import('../sandbox/plain.ts')).textOf(resolve(this.#folder, this.#path))
  }

  /** One whose loading leaves this one as it is. A `source` stands in for the file's text. */
  copy(source: string | undefined): ScriptFile {
    return new ScriptFile(this.#path, this.#folder, source)
  }

  /** False is certain. True may also mean that a file was saved unchanged. */
  get mayHaveChanged(): boolean {
    return !this.current || stampOf(this.#withOwn(this.current.files)) !== this.#stamp
  }

  /** Reads the files anew. Throws a `ScriptError`. */
  async load(open: Open): Promise<LoadedScript> {
    // Taken first, so that an edit during the compiling shows as a change.
    const stamp = stampOf(this.files)
    try {
      const script = await this.#compile()
      const known = this.files
      this.files = this.#withOwn(script.files)
      const sandbox = await open(script)
      this.current =
        script.code === this.current?.code && script.sourceMap === this.current.sourceMap
          ? this.current
          : script
      this.#stamp = String(known) === String(this.files) ? stamp : undefined
      return { script: this.current, sandbox }
    } catch (error) {
      if (error instanceof ScriptError) this.files = this.#withOwn([...this.files, ...error.files])
      throw error
    }
  }

  async #compile(): Promise<Script> {
    const { compileScript } = await import('../sandbox/compile.ts')
    if (this.#edit === undefined) return compileScript(this.#path, this.#folder)
    const { compileEdit } = await import('../sandbox/compile-edit.ts')
    return compileEdit(compileScript, this.#path, this.#folder, this.#edit)
  }

  #withOwn(files: readonly string[]): string[] {
    return [...new Set([resolve(this.#folder, this.#path), ...files])]
  }
}

function stampOf(files: readonly string[]): string {
  const stamps = files.map((file) => {
    const stats = statSync(file, { bigint: true, throwIfNoEntry: false })
    return stats && [stats.ino, stats.size, stats.ctimeNs]
  })
  return stamps.join(' ')
}

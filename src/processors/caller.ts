import type { Logger } from '../model/logger.ts'
import type { Host, Sandbox, Script, Stint } from '../sandbox/contract.ts'
import { harness } from './harness.ts'
import type { Processor } from './processor.ts'
import type { LoadedScript, ScriptFile } from './script-file.ts'

/** One shard's sandbox. It is opened for the first message, so that a command with nothing to do loads nothing. */
export class Caller {
  readonly #processor: Processor
  readonly #file: ScriptFile
  readonly #logger: Logger
  #loaded: LoadedScript | undefined

  constructor(processor: Processor, file: ScriptFile, logger: Logger) {
    this.#processor = processor
    this.#file = file
    this.#logger = logger
  }

  async run(inputs: readonly string[], host: Host, stint: Stint): Promise<void> {
    const script = this.#file.current
    if (!script) await this.refresh()
    else if (script !== this.#loaded?.script) await this.#use({ script, sandbox: await this.#open(script) })
    return (this.#loaded as LoadedScript).sandbox.run(inputs, host, stint)
  }

  /** Takes the script as it is on disk now. If that throws a `ScriptError`, the earlier one stays. */
  async refresh(): Promise<void> {
    const earlier = this.#file.current
    if (!this.#file.mayHaveChanged) return
    const loaded = await this.#file.load((script) => this.#open(script))
    if (loaded.script === this.#loaded?.script) return loaded.sandbox.close()
    await this.#use(loaded)
    const { name } = this.#processor
    if (earlier && earlier !== loaded.script)
      this.#logger.info({ stage: name }, `${name} goes on with the changed ${loaded.script.name}`)
  }

  close(): Promise<void> {
    return this.#use(undefined)
  }

  async #use(loaded: LoadedScript | undefined): Promise<void> {
    const earlier = this.#loaded
    this.#loaded = loaded
    await earlier?.sandbox.close()
  }

  async #open(script: Script): Promise<Sandbox> {
    const { openSandbox } = await import('../sandbox/sandbox.ts')
    const { name, caches, sandboxLimits, settings } = this.#processor
    const write =
      (level: keyof Logger): Logger['info'] =>
      (details, text) =>
        this.#logger[level]({ ...details, stage: name, console: true }, `${name}: ${text}`)
    const logger = { info: write('info'), warn: write('warn'), error: write('error') }
    return openSandbox({
      script,
      harness,
      setUp: { cacheNames: [...caches.keys()], isMia: Boolean(settings.mia) },
      limits: sandboxLimits,
      logger,
    })
  }
}

import { BACKFILL, type LoggedMessage, type Message } from '../model/message.ts'
import { formatProblem, MillraceError, type Problem } from '../model/problem.ts'
import { type QueueEntry, rejectedMessage, rejectMessage } from '../runtime/replay-queue.ts'
import { type Effects, Halted, type StageSurroundings, type StageWorker } from '../runtime/stage.ts'
import type { Script } from '../sandbox/contract.ts'
import { ScriptError } from '../sandbox/script-error.ts'
import type { Batch } from '../storage/log.ts'
import type { Refusal } from '../storage/storage.ts'
import { outputIn, rejectionOf } from './refused.ts'
import type { Fault, Stepped, Steps } from './steps/contract.ts'
import { isFault, Turn, type TurnParts, type Verdict } from './turn.ts'

/** Messages that the steps prepare for a turn, at the least. */
const INTAKE_MIN = 64

/** Where the script has stopped a shard. It outlives the worker, so that a retry repeats no side effect. */
export interface Standstill {
  readonly place: string
  readonly script: Script
  readonly problem: Problem
}

export interface WorkerParts extends TurnParts {
  readonly surroundings: StageSurroundings
  /** By shard. */
  readonly standstills: Map<number, Standstill>
  /** Reads the steps' files anew. */
  openSteps(effects: Effects): Promise<Steps>
}

export class ProcessorWorker implements StageWorker {
  readonly #parts: WorkerParts
  #steps: Steps
  /** Follows what the last turn got through, so that a slow script's input is not prepared over and over. */
  #intake = 1024
  #sent: readonly Message[] = []

  constructor(parts: WorkerParts, steps: Steps) {
    this.#parts = parts
    this.#steps = steps
  }

  async take(batch: Batch, effects: Effects): Promise<number> {
    const { onError, deadLetters } = this.#parts.processor.settings
    const messages = this.#markReread(this.#firstOf(batch.messages))
    await this.#checkStandstill(messages[0] as LoggedMessage)
    const stepped = await this.#steps.apply(messages, false)
    const turn = await this.#begin(messages, stepped, onError === 'stop')
    const verdicts = await turn.run().catch(haltOnScriptError)
    const last = verdicts.length - 1
    if (onError === 'stop' && isFault(verdicts[last] as Verdict)) {
      const halt = this.#standStill(
        messages[last] as LoggedMessage,
        verdicts[last] as Fault,
        stepped[last] as Stepped,
      )
      verdicts.length = turn.startOf(last)
      turn.undo(verdicts.length)
      if (verdicts.length === 0) throw halt
    }
    this.#intake = Math.max(
      INTAKE_MIN,
      2 * verdicts.length,
      verdicts.length < messages.length ? 0 : this.#intake,
    )
    this.#record(verdicts, stepped, effects, ({ group, reason }, index) => {
      if (deadLetters === undefined) effects.rejections.push(rejectMessage(batch, index, group, reason))
      else this.#divert(messages[index] as LoggedMessage, reason, deadLetters, effects)
    })
    return verdicts.length
  }

  async replay(entries: readonly QueueEntry[], effects: Effects): Promise<void> {
    const inputs = entries.filter((entry) => !outputIn(entry))
    effects.messages.push(...entries.flatMap((entry) => outputIn(entry) ?? []))
    this.#sent = effects.messages
    if (inputs.length === 0) return
    const fault = await this.#refresh(effects)
    if (fault) return void effects.rejections.push(...inputs.map((entry) => ({ ...entry, ...fault })))
    const messages = inputs.map(rejectedMessage)
    const stepped = await this.#steps.apply(messages, true)
    const verdicts = await (await this.#begin(messages, stepped, false)).run()
    effects.postponed.push(...inputs.slice(verdicts.length).map(({ id }) => id))
    this.#record(verdicts, stepped, effects, (failure, index) => {
      const { id, ...entry } = { ...(inputs[index] as QueueEntry), ...failure }
      // Both halves of an update that changes its key may fail.
      const isTaken = effects.rejections.some((other) => 'id' in other && other.id === id)
      effects.rejections.push(isTaken ? { ...entry, ...{ requested: false } } : { ...entry, ...{ id } })
    })
  }

  async refused(refusals: readonly Refusal[], effects: Effects): Promise<void> {
    const { log } = this.#parts.surroundings
    for (const refusal of refusals) effects.rejections.push(await rejectionOf(refusal, this.#sent, log))
  }

  pending(): undefined {
    return undefined
  }

  async step(): Promise<void> {}

  warnings(): Problem[] {
    return []
  }

  async close(): Promise<void> {
    const { caller, caches } = this.#parts
    await Promise.all([caller?.close(), ...[...caches.values()].map((cache) => cache.close?.())])
  }

  /** Never ends between two messages that have one place in the log. */
  #firstOf(messages: readonly LoggedMessage[]): readonly LoggedMessage[] {
    if (!this.#parts.caller || messages.length <= this.#intake) return messages
    const [last, next] = messages.slice(this.#intake - 1, this.#intake + 1).map(placeOf)
    return messages.slice(0, this.#intake + Number(last === next))
  }

  /** What is made a second time must not look like news, which could send somebody a second email. */
  #markReread(messages: readonly LoggedMessage[]): readonly LoggedMessage[] {
    const { processor, surroundings } = this.#parts
    const reached = surroundings.stored.rewinds?.reached
    if (!reached) return messages
    const { offsets } = surroundings.log.locate(processor.input.name, reached)
    return messages.map((message) => {
      const { partition = 0, offset = 0, headers } = message
      return offset < (offsets.get(partition) ?? 0)
        ? { ...message, headers: { ...headers, ...BACKFILL } }
        : message
    })
  }

  async #begin(
    messages: readonly LoggedMessage[],
    stepped: readonly Stepped[],
    stops: boolean,
  ): Promise<Turn> {
    const { processor, surroundings } = this.#parts
    const reachesOut = Object.values(processor.settings.caches).some(
      ({ type }) => type !== 'durable' && type !== 'view',
    )
    if (reachesOut) await surroundings.secure()
    return new Turn(this.#parts, messages, stepped, stops)
  }

  #record(
    verdicts: readonly Verdict[],
    stepped: readonly Stepped[],
    effects: Effects,
    reject: (fault: Fault, index: number) => void,
  ): void {
    for (const [index, verdict] of verdicts.entries()) {
      const write = stepped[index]?.write
      if (write) effects.writes.push(write)
      if (isFault(verdict)) reject(verdict, index)
      else if (verdict.length === 0) effects.count('filtered')
      else for (const message of verdict) effects.messages.push(message)
    }
    for (const write of this.#parts.state?.drain() ?? []) effects.writes.push(write)
    this.#sent = effects.messages
  }

  #divert(message: LoggedMessage, reason: string, stream: string, effects: Effects): void {
    const { name } = this.#parts.processor
    const { key, payload, headers } = message
    effects.messages.push({ stream, key, payload, headers })
    effects.count('deadLetters')
    this.#parts.surroundings.logger.warn(
      { stage: name },
      `${name} sent ${placeOf(message)} to "${stream}": ${reason}`,
    )
  }

  /** Takes the script and the steps' files as they are on disk. A fault in them is that of every entry. */
  async #refresh(effects: Effects): Promise<Fault | undefined> {
    try {
      await this.#parts.caller?.refresh()
      this.#steps = await this.#parts.openSteps(effects)
      return undefined
    } catch (error) {
      if (!(error instanceof MillraceError) || error.kind !== 'project') throw error
      return {
        group: 'Unknown error',
        reason: error.problems.map(formatProblem).join(' ').replace(/\n\s*/g, ' '),
      }
    }
  }

  #standStill(message: LoggedMessage, { reason }: Fault, { result }: Stepped): Halted {
    const { processor, standstills, surroundings } = this.#parts
    const { name, settings } = processor
    const place = placeOf(message)
    const problem = {
      code: 'stopped',
      cause: `"${name}" has stopped at ${place}. ${reason}`,
      fix: `Mend that, or let the message go with ${settings.mia ? '"onError": "dlq"' : '"onError: queue"'}.`,
    }
    const script = processor.script?.current
    if (script && result && !('reason' in result))
      standstills.set(surroundings.shard.index, { place, script, problem })
    return new Halted(problem)
  }

  async #checkStandstill(next: LoggedMessage): Promise<void> {
    const { processor, standstills, surroundings, caller } = this.#parts
    const standstill = standstills.get(surroundings.shard.index)
    if (standstill?.place !== placeOf(next)) return
    await caller?.refresh().catch(haltOnScriptError)
    if (processor.script?.current === standstill.script) throw new Halted(standstill.problem)
    standstills.delete(surroundings.shard.index)
  }
}

function placeOf({ stream, partition, offset }: LoggedMessage): string {
  return `offset ${offset} of "${stream}"${partition === undefined ? '' : `, partition ${partition}`}`
}

function haltOnScriptError(error: unknown): never {
  throw error instanceof ScriptError ? new Halted(...error.problems) : error
}

import type { Message } from '../../model/message.ts'
import { rejectedMessage, rejectMessage } from '../replay-queue.ts'
import type { Effects, Stage, StageSurroundings, StageWorker, Task, TaskWorker } from '../stage.ts'

/** Overrides parts of a worker. It is called each time that the stage opens. */
type Behaviour = (surroundings: StageSurroundings) => Partial<StageWorker> | Promise<Partial<StageWorker>>

/** A stage that writes the stream of its name. Unless told otherwise, it copies what it reads. */
export function toyStage(name: string, reads: readonly string[], behaviour: Behaviour = () => ({})): Stage {
  const copier: StageWorker = {
    async take({ messages }, effects) {
      for (const message of messages) copy(message, name, effects)
      return messages.length
    },
    pending: () => undefined,
    async step() {},
    async replay() {},
    async refused(refusals, effects) {
      for (const { message, reason } of refusals)
        effects.rejections.push({ group: 'Discard only', reason, message: message.key })
    },
    warnings: () => [],
  }
  const open: Stage['open'] = async (surroundings) => ({
    worker: { ...copier, ...(await behaviour(surroundings)) },
    resumes: reads,
  })
  return { name, kind: 'toy', reads, writes: [name], fingerprint: 'first', open }
}

/** Copies, but rejects the payloads that are in `refused` at the time. */
export function pickyStage(name: string, from: string, refused: ReadonlySet<string | null>): Stage {
  return toyStage(name, [from], () => ({
    async take(batch, effects) {
      for (const [index, message] of batch.messages.entries()) {
        if (!refused.has(message.payload)) copy(message, name, effects)
        else effects.rejections.push(rejectMessage(batch, index, 'Data validation', 'refused'))
      }
      return batch.messages.length
    },
    async replay(entries, effects) {
      for (const entry of entries) {
        const message = rejectedMessage(entry)
        if (!refused.has(message.payload)) copy(message, name, effects)
        else effects.rejections.push({ ...entry, reason: 'refused again' })
      }
    },
  }))
}

/** Copies, but fails whenever `outage.on` is set. */
export function fragileStage(name: string, from: string, outage: { readonly on: boolean }): Stage {
  return toyStage(name, [from], () => ({
    async take({ messages }, effects) {
      for (const message of messages) copy(message, name, effects)
      if (outage.on) throw new Error('the line is down')
      return messages.length
    },
  }))
}

/** Copies one message a turn, and passes a gate in each. */
export function gatedStage(name: string, from: string, gate: Gate): Stage {
  return toyStage(name, [from], () => ({
    async take({ messages }, effects) {
      await gate.pass()
      copy(messages[0] as Message, name, effects)
      return 1
    },
  }))
}

export function toyTask(name: string, step: TaskWorker['step']): Task {
  return { name, kind: 'source', open: async () => ({ step }) }
}

/** Holds a worker in the middle of its turn. */
export class Gate {
  open = (): void => {}
  #arrive = (): void => {}
  readonly reached = new Promise<void>((resolve) => (this.#arrive = resolve))
  readonly #opened = new Promise<void>((resolve) => (this.open = resolve))

  pass(): Promise<void> {
    this.#arrive()
    return this.#opened
  }
}

function copy(message: Message, stream: string, effects: Effects): void {
  effects.messages.push({ ...message, stream })
}

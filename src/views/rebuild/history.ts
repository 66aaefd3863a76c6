import type { LoggedMessage } from '../../model/message.ts'
import { type Rejection, rejectMessage } from '../../runtime/replay-queue.ts'
import type { StageSurroundings } from '../../runtime/stage.ts'
import type { Batch, Position, ReadLimits } from '../../storage/log.ts'
import type { History } from '../stored/state.ts'
import { streamsOf, type View } from '../view.ts'

const LIMITS: ReadLimits = { messagesMax: 8192, bytesMax: 4 * 2 ** 20 }

/** Some of a batch's messages, each with its place in the batch. */
export type Picked = readonly (readonly [message: LoggedMessage, index: number])[]

export type HistoryParts = Pick<StageSurroundings, 'log' | 'ledger' | 'admit'>

/**
 * Reads the streams whose records a new definition cannot copy, from their start until it has overtaken the
 * stage's own reader. That then brings the rest, less what was read here, so each message is applied once.
 */
export class HistoryReader {
  readonly #view: View
  readonly #history: History
  readonly #parts: HistoryParts

  constructor(view: View, history: History, parts: HistoryParts) {
    this.#view = view
    this.#history = history
    this.#parts = parts
  }

  get hasEnded(): boolean {
    return this.#history.streams.length === 0 || this.#history.horizon !== undefined
  }

  /** The next messages, if any. Those that the stage would not be given go into `rejections`. */
  async next(rejections: Rejection[]): Promise<{ batch: Batch; picked: Picked } | undefined> {
    const { log, admit } = this.#parts
    const history = this.#history
    const batch = await log.read(history.streams, history.position, LIMITS)
    if (batch) history.position = batch.positionAfter(batch.messages.length)
    history.done += batch?.messages.length ?? 0
    history.left = batch?.backlog ?? 0
    if (!batch || this.#reaches(history.position, await this.#taken(), history.streams))
      history.horizon = await log.end(streamsOf(this.#view))
    if (!batch) return undefined
    const picked = batch.messages.flatMap((message, index) =>
      admit(message, (group, reason) => rejections.push(rejectMessage(batch, index, group, reason))).map(
        (admitted) => [admitted, index] as const,
      ),
    )
    return { batch, picked }
  }

  /** Tells the stage's messages that are this reader's to bring. */
  covers(): (message: LoggedMessage) => boolean {
    const { streams, position } = this.#history
    const read = new Map(streams.map((stream) => [stream, this.#parts.log.locate(stream, position).offsets]))
    return ({ stream, partition = 0, offset = 0 }) => {
      const offsets = read.get(stream)
      return offsets !== undefined && (!this.hasEnded || offset < (offsets.get(partition) ?? 0))
    }
  }

  /** Whether the stage has come as far in every stream as this reader has in some, so that all are of one moment. */
  async isOvertaken(): Promise<boolean> {
    const { horizon } = this.#history
    return horizon === undefined || this.#reaches(await this.#taken(), horizon, streamsOf(this.#view))
  }

  async #taken(): Promise<Position> {
    return (await this.#parts.ledger.progress(this.#view.name)).position
  }

  #reaches(position: Position, target: Position, streams: readonly string[]): boolean {
    return streams.every((stream) => this.#parts.log.distance(stream, position, target) === 0)
  }
}

import { isUtf8 } from 'node:buffer'
import { Decoder } from '../formats/decoder.ts'
import { type JsonRecord, JsonSplitter } from '../formats/json-splitter.ts'
import { excerptOf, type Unreadable } from '../formats/unreadable.ts'
import { breathe } from '../runtime/breathe.ts'
import type { Group } from '../runtime/groups.ts'
import { Batcher, type Origin, type Surroundings } from './batcher.ts'
import { type Entrance, jsonRoute } from './routes.ts'
import { admit, type Route } from './sending.ts'

/** A few JSON records that are answered for together, such as those of one message on a socket. */
export interface SentEvent {
  readonly stream: string
  /** Stands in the replay queue where the name of a file would. */
  readonly name: string
  readonly content: Buffer
}

export interface EventResult {
  accepted: number
  /** The first few. All of them are in the replay queue. */
  readonly rejected: { readonly line: number; readonly group: Group; readonly reason: string }[]
  rejectedCount: number
}

interface EventOrigin extends Origin {
  readonly result: EventResult
}

const REJECTED_MAX = 20
const PIECE_BYTES = 64 * 1024
const NOT_UTF8 = 'this is not JSON, as it is not UTF-8 text. Send it as UTF-8, and not compressed.'

/** Stores events of any streams in their order. They share commits, and each keeps its own tally. */
export class EventSender {
  readonly #batcher: Batcher<EventOrigin>
  readonly #bytesMax: number

  constructor(surroundings: Surroundings, bytesMax: number) {
    this.#bytesMax = bytesMax
    this.#batcher = new Batcher(surroundings, (origin, reason) => {
      origin.result.accepted--
      tally(origin, 'Data validation', reason)
    })
  }

  /** The result is final only after `finish`. */
  async take({ name, content }: SentEvent, entrance: Entrance): Promise<EventResult> {
    const result: EventResult = { accepted: 0, rejected: [], rejectedCount: 0 }
    const route = jsonRoute(entrance, name, undefined)
    for (const records of recordsIn(content, this.#bytesMax)) {
      for (const record of records) {
        this.#admit(record, route, result)
        if (this.#batcher.isFull) await this.#batcher.commit()
      }
      await breathe()
    }
    return result
  }

  /** Resolves once every record is durable, in its stream or in the replay queue. */
  finish(): Promise<void> {
    return this.#batcher.finish()
  }

  #admit(record: JsonRecord | Unreadable, route: Route<JsonRecord>, result: EventResult): void {
    const origin = { file: route.file, line: record.line, result }
    const verdict = admit(record, route)
    if ('rejection' in verdict) {
      this.#batcher.reject(route.stream, verdict.rejection)
      tally(origin, verdict.rejection.group, verdict.rejection.reason)
    } else {
      for (const message of verdict.messages) this.#batcher.add(message, origin)
      result.accepted++
    }
  }
}

function tally({ result, line }: EventOrigin, group: Group, reason: string): void {
  if (result.rejectedCount++ < REJECTED_MAX) result.rejected.push({ line, group, reason })
}

/** A piece at a time, since a few megabytes can hold a million records. */
function* recordsIn(content: Buffer, bytesMax: number): Generator<(JsonRecord | Unreadable)[]> {
  if (!isUtf8(content)) return yield [{ line: 1, text: excerptOf(content.toString()), fault: NOT_UTF8 }]
  const [decoder, splitter] = [new Decoder(undefined), new JsonSplitter(bytesMax)]
  for (let at = 0; at < content.length; at += PIECE_BYTES) {
    yield splitter.push(decoder.push(content.subarray(at, at + PIECE_BYTES)))
  }
  yield [...splitter.push(decoder.end()), ...splitter.end()]
}

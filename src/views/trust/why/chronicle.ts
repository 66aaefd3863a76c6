import { decodeAll, encode } from '../../../model/code.ts'
import { fieldOf, isObject, type Json, type JsonObject } from '../../../model/json.ts'
import { keyCodeOfText, keyFromCode } from '../../../model/key.ts'
import type { LoggedMessage } from '../../../model/message.ts'
import type { StreamDefinition } from '../../../model/stream.ts'
import { NO_VARIATION, supersedes, type Variation } from '../../../model/variation.ts'
import type { Call } from '../../../runtime/operation.ts'
import { counted } from '../../../runtime/operation-parts.ts'
import type { QueueEntry } from '../../../runtime/replay-queue.ts'
import type { Runtime } from '../../../runtime/runtime.ts'
import { type Position, START } from '../../../storage/log.ts'
import { readMessage } from '../../engine/input.ts'
import type { View } from '../../view.ts'
import { objectIn } from '../damage.ts'
import { History } from '../history.ts'
import type { Cited, MessagePosition, Reason } from './answer.ts'
import { nameOf, positionText } from './lines.ts'
import { otherType, valueText } from './rules.ts'

const QUEUE_ENTRIES_MAX = 20_000

/** A record that the answer speaks of, as the view has it, and what its stream says. */
interface Mention {
  readonly cited: { -readonly [Name in keyof Cited]: Cited[Name] }
  readonly stream: StreamDefinition
  readonly text: string | null
  readonly variation: Variation
  /** Whether the last message so far left it as the view has it. */
  isAsStored?: boolean
  /** Follows the news that no message has its key. */
  hint?: string | undefined
  /** The last of each kind that no later message has outdated. */
  readonly remarks: Map<Reason['code'], string>
}

/**
 * Finds the messages behind some records. A view stores no positions, which would cost every change, so this
 * reads their streams once.
 */
export class Chronicle {
  readonly #view: View
  readonly #runtime: Runtime
  readonly #mentions = new Map<Cited, Mention>()
  /** By stream, and then by key code. */
  readonly #wanted = new Map<string, Map<string, Mention>>()
  readonly #truncated = new Set<string>()

  constructor(view: View, runtime: Runtime) {
    this.#view = view
    this.#runtime = runtime
  }

  /** `codes` are the keys that may be meant, the likeliest first. The position is filled in by `read`. */
  cite(
    stream: StreamDefinition,
    codes: readonly string[],
    text: string | null,
    variation = NO_VARIATION,
  ): Cited {
    const wanted = this.#wanted.get(stream.name) ?? new Map<string, Mention>()
    const cited = { stream: stream.name, key: keyFromCode(codes[0] as string) }
    const mention = wanted.get(codes[0] as string) ?? { cited, stream, text, variation, remarks: new Map() }
    for (const code of codes) if (!wanted.has(code)) wanted.set(code, mention)
    this.#wanted.set(stream.name, wanted)
    this.#mentions.set(mention.cited, mention)
    return mention.cited
  }

  hint(about: Cited, text: string | undefined): void {
    const mention = this.#mentions.get(about) as Mention
    mention.hint = text
  }

  async read({ signal, advance }: Call): Promise<void> {
    const { log } = this.#runtime.storage
    const history = new History(this.#view, this.#runtime, signal)
    const { position } = await this.#runtime.ledger.progress(this.#view.name)
    for (const { cited } of this.#mentions.values()) cited.position = null
    for (const [name, wanted] of this.#wanted) {
      const { stream } = [...wanted.values()][0] as Mention
      const [start, end]: [Position, Position] = [await log.skipDropped(START, [name]), await log.end([name])]
      if (log.distance(name, START, start) > 0) this.#truncated.add(name)
      const isTaken = history.isBefore(name, position)
      let done = 0
      for await (const { messages } of history.between(name, start, end)) {
        for (const message of messages) {
          const mention = wanted.get(codeOf(message.key, stream))
          if (mention) this.#note(mention, message, isTaken(message))
        }
        done += messages.length
        const fraction = Math.min(1, done / log.distance(name, start, end))
        advance?.({ fraction, text: `${counted(done, 'message')} of ${name} read` })
      }
    }
  }

  /** Why the view has no such record, and which of the record's messages it has not applied. */
  async reasonsOf(about: Cited): Promise<Reason[]> {
    const mention = this.#mentions.get(about) as Mention
    const entry = await this.#queued(mention)
    const remarks = [...mention.remarks].filter(([code]) => !(entry && code === 'unusable'))
    if (entry)
      remarks.push(['queued', `has a message in the replay queue, as entry ${entry.id}: ${entry.reason}`])
    const absence = mention.text === null ? this.#absence(mention, remarks.length > 0) : undefined
    return [...(absence ? [absence] : []), ...remarks].map(([code, text]) => ({
      code,
      about,
      text: `${nameOf(about)} ${text}`,
    }))
  }

  #absence(
    { cited: { stream, position }, variation, hint }: Mention,
    isExplained: boolean,
  ): [Reason['code'], string] | undefined {
    if (position) return ['deleted', `was deleted (${positionText(position)}).`]
    if (variation !== NO_VARIATION) return ['deleted', 'was deleted.']
    if (isExplained) return undefined
    const more = hint ? ` ${hint}` : ''
    if (position === undefined) return ['absent', `was deleted, or never sent, or has not been read.${more}`]
    return this.#truncated.has(stream)
      ? ['absent', `was never sent, or was deleted by a message that "${stream}" no longer keeps.${more}`]
      : ['never-seen', `was never sent.${more}`]
  }

  #note(mention: Mention, message: LoggedMessage, isTaken: boolean): void {
    const { cited, stream, remarks } = mention
    const version = readMessage(this.#view, message, stream)
    if (!version) return
    const position = positionOf(message)
    const at = `has a message (${positionText(position)})`
    if ('key' in version) cited.key = keyFromCode(version.key)
    if (!isTaken) remarks.set('unread', `${at} that the view has not read yet.`)
    else if ('reason' in version)
      remarks.set('unusable', `${at} that the view could not use: ${version.reason}`)
    else if (version.text === mention.text) {
      // A repeat changes nothing. Under a variation, neither does what came between.
      if (!mention.isAsStored) {
        cited.position = position
        remarks.clear()
      }
      mention.isAsStored = true
    } else if (!stream.variation || !cited.position) mention.isAsStored = false
    if (!isTaken || !stream.variation || !('key' in version) || version.text === mention.text) return
    const isIgnored =
      mention.variation !== NO_VARIATION &&
      !supersedes(version.variation, mention.variation, version.text === null)
    if (!isIgnored || !(cited.position || this.#truncated.has(stream.name))) return
    const [own, stored] = [version.variation, mention.variation].map((code) => valueText(decodeAll(code)[0]))
    remarks.set(
      'older-variation',
      `${at} that was ignored: its ${stream.variation.join('.')} is ${own}, and the view already had ${stored}.`,
    )
  }

  /** Among the entries of the view, and those that were turned away from the stream. */
  async #queued({ cited, stream }: Mention): Promise<QueueEntry | undefined> {
    let found: QueueEntry | undefined
    let count = 0
    for (const stage of [stream.name, this.#view.name]) {
      for await (const entries of this.#runtime.queue.pages({ stage })) {
        const ofStream = entries.filter(
          ({ intake, standing }) => (intake ? stage : standing?.stream) === stream.name,
        )
        found = ofStream.findLast(({ message }) => hasKey(objectIn(message) ?? {}, cited.key)) ?? found
        count += entries.length
        if (count > QUEUE_ENTRIES_MAX) return found
      }
    }
    return found
  }
}

function codeOf(key: string, stream: StreamDefinition): string {
  try {
    return keyCodeOfText(key, stream.key) ?? key
  } catch {
    return key
  }
}

function positionOf({ partition, offset = 0, timeMs }: LoggedMessage): MessagePosition {
  return { partition, offset, time: new Date(timeMs).toISOString() }
}

/** Whether a message, a change event or a row has this key, if only before its fields were given their types. */
function hasKey(queued: JsonObject, key: JsonObject): boolean {
  const event = isObject(queued.payload) ? queued.payload : queued
  const isAlike = (one: Json | undefined, other: Json): boolean =>
    one !== undefined && [other, otherType(other) ?? other].some((each) => encode(each) === encode(one))
  return [queued.key, event.after ?? event.before, queued].some(
    (holder) =>
      isObject(holder) && Object.entries(key).every(([name, value]) => isAlike(fieldOf(holder, name), value)),
  )
}

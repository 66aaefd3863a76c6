import { compile } from '../../filter/evaluate.ts'
import type { Filter } from '../../filter/syntax.ts'
import type { Change } from '../../model/change.ts'
import { type JsonObject, type Path, stringifyJson, valueAt } from '../../model/json.ts'
import { fieldTexts } from '../../model/json-text.ts'
import type { Message } from '../../model/message.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import { NO_VARIATION, variationOf } from '../../model/variation.ts'
import { StepFailure } from './failure.ts'
import type { Standing } from './passed-keys.ts'
import { type Reading, readingOf } from './reading.ts'
import { put, textOf } from './record-text.ts'
import { type Arrival, type Verdict, verdictOn } from './verdict.ts'

/** What comes through `where`. */
export interface Sifted {
  readonly isSent: boolean
  /** The message's own, unless that would show a record that fails. */
  readonly change: Change | undefined
}

/** The step `where`. */
export class Sieve {
  readonly #input: StreamDefinition
  readonly #passes: (record: JsonObject) => boolean

  constructor(filter: Filter, input: StreamDefinition) {
    const test = compile(filter)
    this.#input = input
    this.#passes = (record) => test(record, record)
  }

  /** Whether the message replaces or deletes what its key had. */
  needsStanding({ message, change }: Reading): boolean {
    const { keyless, tombstones } = this.#input
    return !keyless && (message.payload === null ? tombstones === 'delete' : change !== undefined)
  }

  removes(message: Message): boolean {
    const reading = readingOf(message)
    if (!('key' in reading) || !this.needsStanding(reading)) return false
    return reading.record === null || !this.#passes(reading.record)
  }

  siftAlone(reading: Reading): Sifted {
    const { key, record, before } = reading
    if (record) return { isSent: this.#passes(record), change: this.#withoutFailing(reading) }
    const tellsNothing = Object.entries(before ?? {}).every(
      ([name, value]) => value === null || Object.hasOwn(key, name),
    )
    const isSent = tellsNothing || this.#passes(before as JsonObject)
    return { isSent, change: this.#withoutFailing(reading) }
  }

  sift(reading: Reading, before: Standing, isComplete: boolean, isReplay: boolean): Sifted & Verdict {
    const { variation, tombstones } = this.#input
    const arrival = this.#arrivalOf(reading)
    const { isSent, standing } = verdictOn(arrival, before, {
      hasVariation: variation !== undefined,
      tombstonesDelete: tombstones === 'delete',
      isComplete,
      isReplay,
    })
    if (!isSent) return { isSent, change: undefined, standing }
    if (arrival.kind !== 'failing') return { isSent, change: this.#withoutFailing(reading), standing }
    // It deletes the version that readers have, so that they would take this one, were `where` to let it pass.
    const version = standing.state === 'shown' ? arrival.version : (before.shownAt ?? arrival.version)
    return { isSent, change: this.#deletion(reading, version), standing }
  }

  #arrivalOf({ change, record, before }: Reading): Arrival {
    const { variation: path, name } = this.#input
    const value = path && valueAt(record ?? before, path)
    const variation = variationOf(value) ?? NO_VARIATION
    const version = variation === NO_VARIATION ? null : stringifyJson(value)
    if (!record) return { kind: change ? 'delete' : 'tombstone', variation, version }
    if (path && version === null) {
      const fix = `Send the record again with one, or change streams.${name}.variation.`
      throw new StepFailure(`The variation "${path.join('.')}" is not a number or an ISO time. ${fix}`)
    }
    return { kind: this.#passes(record) ? 'passing' : 'failing', variation, version }
  }

  #withoutFailing(reading: Reading): Change | undefined {
    const { change, before } = reading
    if (!change) return undefined
    const fails = before !== null && !this.#passes(before)
    if (change.op !== 'd') return fails ? { ...change, before: null } : change
    if (fails) return this.#deletion(reading, this.#arrivalOf(reading).version)
    return change.after === null ? change : { ...change, after: null }
  }

  #deletion({ message, change, before }: Reading, version: string | null): Change {
    const shown = before && this.#passes(before) ? (change?.before as string) : '{}'
    const fields = new Map([...fieldTexts(shown), ...fieldTexts(message.key)])
    if (version !== null) put(fields, (this.#input.variation as Path).map(String), version)
    return { op: 'd', before: textOf(fields), after: null }
  }
}

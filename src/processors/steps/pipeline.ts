import type { Change } from '../../model/change.ts'
import type { LoggedMessage } from '../../model/message.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import { breathe } from '../../runtime/breathe.ts'
import type { Fault, Stepped, Steps } from './contract.ts'
import { rewritten } from './envelope.ts'
import { StepFailure } from './failure.ts'
import type { PassedKeys, Standing } from './passed-keys.ts'
import { type Reading, readingOf } from './reading.ts'
import { Reshaper } from './reshape.ts'
import type { Named, Rules } from './rules.ts'
import type { Validate } from './schema/validator.ts'
import type { Sieve, Sifted } from './sieve.ts'

export interface Parts {
  readonly input: StreamDefinition
  readonly sieve: Sieve | undefined
  /** Only with a sieve, on a stream that has keys. */
  readonly passed: PassedKeys | undefined
  readonly validate: Validate | undefined
  readonly rules: Rules
  readonly hashKey: string | undefined
}

const CHARACTERS_PER_BREATH = 2 ** 15
const KEY_NAMES_MAX = 1024

const TOO_DEEP =
  'A value is too deep or long for the steps, or the "$ref"s of the schema go round in a circle. Correct the record or the schema.'

/** As streams/keys.ts makes them. Such a key holds nothing of its record. */
const MADE_KEY = /^\{"_id":"[0-9a-f]{14}-[0-9a-f-]+"\}$/

/** Puts messages through the steps, in their order. */
export class Pipeline implements Steps {
  readonly #parts: Parts
  readonly #reshaper: Reshaper | undefined
  readonly #soundKeyNames = new Set<string>()
  #unbreathed = 0

  constructor(parts: Parts) {
    this.#parts = parts
    this.#reshaper = parts.rules.reshapes ? new Reshaper(parts.rules, parts.hashKey) : undefined
  }

  async apply(messages: readonly LoggedMessage[], isReplay: boolean): Promise<Stepped[]> {
    const { sieve, passed } = this.#parts
    const readings: (Reading | Fault)[] = []
    const rowKeys: (string | undefined)[] = []
    for (const message of messages) {
      if (this.#isBreathDue(message)) await breathe()
      const reading = readingOf(message)
      readings.push(reading)
      rowKeys.push('key' in reading && sieve?.needsStanding(reading) ? passed?.rowKeyOf(message) : undefined)
    }
    const standings = (await passed?.read(rowKeys.filter((key) => key !== undefined))) ?? new Map()
    const results: Stepped[] = []
    for (const [at, reading] of readings.entries()) {
      if (this.#isBreathDue(messages[at] as LoggedMessage)) await breathe()
      try {
        results.push(
          'key' in reading ? this.#step(reading, rowKeys[at], standings, isReplay) : { result: reading },
        )
      } catch (error) {
        results.push({ result: faultOf(error) })
      }
    }
    return results
  }

  #isBreathDue({ key, payload }: LoggedMessage): boolean {
    this.#unbreathed += key.length + (payload?.length ?? 0)
    if (this.#unbreathed < CHARACTERS_PER_BREATH) return false
    this.#unbreathed = 0
    return true
  }

  /** A message that fails leaves its key's standing as it was, as it does the readers. */
  #step(
    reading: Reading,
    rowKey: string | undefined,
    standings: Map<string, Standing>,
    isReplay: boolean,
  ): Stepped {
    const { sieve, passed } = this.#parts
    if (!sieve) return { result: this.#finish(reading, reading.change) }
    if (!passed || rowKey === undefined) return { result: this.#resultOf(reading, sieve.siftAlone(reading)) }
    const before = standings.get(rowKey) as Standing
    const sifted = sieve.sift(reading, before, passed.isComplete, isReplay)
    const result = this.#resultOf(reading, sifted)
    standings.set(rowKey, sifted.standing)
    return { result, write: passed.write(rowKey, before, sifted.standing) }
  }

  #resultOf(reading: Reading, { isSent, change }: Sifted): Stepped['result'] {
    return isSent ? this.#finish(reading, change) : undefined
  }

  /** The steps after `where`, which has made `change` of the message's own. */
  #finish({ message, key, record, change: arrived }: Reading, change: Change | undefined): Stepped['result'] {
    const { input, validate, rules } = this.#parts
    const reshaper = this.#reshaper
    if (record && change?.op !== 'd') validate?.(record)
    if (!reshaper && change === arrived) return message
    const names = input.keyless && MADE_KEY.test(message.key) ? [] : Object.keys(key)
    for (const name of names) this.#checkKeyField(name)
    const reshape = (text: string | null): string | null =>
      text !== null && reshaper ? reshaper.record(text, names) : text
    const newKey = reshaper?.key(message.key, names) ?? message.key
    if (!arrived || !change) return { key: newKey, payload: reshape(message.payload) }
    const changed = { op: change.op, before: reshape(change.before), after: reshape(change.after) }
    const keepsAll = change === arrived && !rules.hides
    return { key: newKey, payload: rewritten(message.payload as string, arrived, changed, keepsAll) }
  }

  #checkKeyField(name: string): void {
    if (this.#soundKeyNames.has(name)) return
    const spoiler = this.#parts.rules.spoilerOf(name, true)
    if (spoiler) throw new StepFailure(spoiltKeyReason(name, spoiler))
    if (this.#soundKeyNames.size < KEY_NAMES_MAX) this.#soundKeyNames.add(name)
  }
}

function faultOf(error: unknown): Fault {
  if (error instanceof StepFailure) return { group: 'Data validation', reason: error.message }
  // The stack has overflowed.
  if (error instanceof RangeError) return { group: 'Data validation', reason: TOO_DEEP }
  throw error
}

function spoiltKeyReason(name: string, { step, field }: Named): string {
  return step === 'rename'
    ? `The message's key has the field "${name}", which the renamed "${field}" would replace. Choose another name.`
    : `The message's key has the field "${name}", so to ${step} "${field}" would merge records. Use "hash" for it.`
}

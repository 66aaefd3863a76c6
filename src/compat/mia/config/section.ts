import { type ZodType, z } from 'zod'
import { isObject, type Json, type Path, stringifyJson } from '../../../model/json.ts'
import type { Entry, Reading } from './reading.ts'

const mapping = z.custom<Json>(isObject, { error: 'expected an object, in { }' })

/** Some keys of the file, of which the first with a name counts. Null is as good as no value. */
export class Section {
  readonly reading: Reading
  readonly path: Path
  readonly entries: readonly Entry[]

  constructor(reading: Reading, path: Path, entries: readonly Entry[]) {
    this.reading = reading
    this.path = path
    this.entries = entries
  }

  static of(reading: Reading, path: Path, value: Json, forKafka = false): Section {
    const sought = new Set<string>()
    const entries = Object.entries(isObject(value) ? value : {})
      .filter(([, field]) => field !== null)
      .map(([name, field]) => ({ name, value: field, path: [...path, name], used: false, forKafka, sought }))
    for (const entry of entries) reading.entries.push(entry)
    return new Section(reading, path, entries)
  }

  /** These keys, and behind them those of other sections. */
  over(...others: readonly (Section | undefined)[]): Section {
    const entries = [this, ...others].flatMap((section) => section?.entries ?? [])
    return new Section(this.reading, this.path, entries)
  }

  /** Finds a key under any of its spellings, without using it. */
  find(...names: readonly string[]): Entry | undefined {
    for (const { sought } of this.entries) for (const name of names) sought.add(name)
    return this.entries.find(({ name }) => names.includes(name))
  }

  /** Uses a key, and with it those behind it that say the same. */
  use(...names: readonly string[]): Entry | undefined {
    const first = this.find(...names)
    for (const entry of this.entries.filter(({ name }) => names.includes(name))) {
      if (stringifyJson(entry.value) === stringifyJson(first?.value)) entry.used = true
      else entry.reason ??= `${first?.path.join('.')} takes its place`
    }
    return first
  }

  /** The schema decides whether the key may be missing. Undefined also follows a report. */
  value<Output>(name: string, schema: ZodType<Output>): Output | undefined {
    const entry = this.use(name)
    return this.reading.check(entry?.path ?? [...this.path, name], entry?.value, schema)
  }

  /** Like `value`, for text that may come from the environment or a file. */
  secret<Output>(names: readonly [string, ...string[]], schema: ZodType<Output>): Output | undefined {
    const entry = this.use(...names)
    if (!entry) return this.reading.check([...this.path, names[0]], undefined, schema)
    const text = this.reading.textOf(entry)
    return text === undefined ? undefined : this.reading.check(entry.path, text, schema)
  }

  /** The object under a key, which must be there. */
  section(names: readonly [string, ...string[]], forKafka = false): Section | undefined {
    const { path = [...this.path, names[0]], value } = this.use(...names) ?? {}
    const checked = this.reading.check(path, value, mapping)
    return checked === undefined ? undefined : Section.of(this.reading, path, checked, forKafka)
  }

  optionalSection(name: string, forKafka = false): Section | undefined {
    return this.find(name) && this.section([name], forKafka)
  }

  /**
   * The keys of a `{"type", "config"}` object. Farm Data's schema wants them under "config", and its
   * examples put some beside it, so both places count.
   */
  configOf(types: readonly [string, ...string[]], forKafka = false): Section {
    this.value('type', z.enum(types).optional())
    const config = this.optionalSection('config', forKafka)
    const beside = this.entries.filter(({ name }) => name !== 'type' && name !== 'config')
    return new Section(this.reading, config?.path ?? this.path, [...(config?.entries ?? []), ...beside])
  }

  /** Says why these keys have no effect, should nothing else use them. */
  dismiss(matches: (name: string) => boolean, reason: string): void {
    for (const entry of this.entries) if (matches(entry.name)) entry.reason ??= reason
  }
}

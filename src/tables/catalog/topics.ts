import { MillraceError } from '../../model/problem.ts'
import { suggest } from '../../model/suggest.ts'
import { isTopicName, parseSubscription } from '../../mqtt/topic.ts'
import { type Route, routeTo, type Serving } from './catalog.ts'
import type { Editor } from './editor.ts'
import { automaticName, OVERFLOW_TABLE } from './names.ts'
import type { Registry } from './registry.ts'
import type { Retention, Table } from './table.ts'

/** What is left out stays as it is. */
export interface TopicSettings extends Serving {
  /** If there is no such table, the topic's own is renamed. A topic without one gets a new table. */
  readonly table?: string | undefined
  /** For a new table. */
  readonly retention?: Retention | undefined
}

/** For the tables that the broker makes by itself. */
export interface Automation {
  readonly tablesMax: number
  readonly retention: Retention
}

/** Ties topics to tables. Every method is for use within a transaction. */
export class Topics {
  readonly #editor: Editor
  readonly #registry: Registry

  constructor(editor: Editor, registry: Registry) {
    this.#editor = editor
    this.#registry = registry
  }

  /** `topic` may also be a filter. Gives the table that takes it. Throws a `MillraceError`. */
  configure(topic: string, { table: name, retention, output, ratePerSecond }: TopicSettings): Table {
    if (parseSubscription(topic)?.filter !== topic || (!isTopicName(topic) && /[{}]/.test(topic)))
      throw badTopic(topic)
    const old = this.#registry.catalog.bindings.get(topic)
    const table = this.#tableFor(topic, name, retention)
    const chosen = output ?? old?.output
    const field = chosen === undefined ? undefined : table.field(chosen)
    if (chosen !== undefined && !field) throw unknownField(table, chosen)
    const rate = (ratePerSecond ?? old?.ratePerSecond) || undefined
    this.#registry.bind({ topic, tableId: table.id, output: field?.name, ratePerSecond: rate })
    return table
  }

  /** Its table stays. Says whether there was such a topic. */
  remove(topic: string): boolean {
    const exists = this.#registry.catalog.bindings.has(topic)
    if (exists) this.#registry.unbind(topic)
    return exists
  }

  /** Gives a new topic its table. Past the limit, that is the one that all further topics share. */
  open(topic: string, { tablesMax, retention }: Automation): Route {
    const { catalog } = this.#registry
    const known = catalog.route(topic)
    if (known) return known
    if (catalog.automaticCount >= tablesMax)
      return routeTo(catalog.find(OVERFLOW_TABLE) ?? this.#editor.create(OVERFLOW_TABLE, { retention }))
    const table = this.#editor.create(this.#nameFor(topic), { retention }, { isAutomatic: true })
    const binding = { topic, tableId: table.id, isAutomatic: true }
    this.#registry.bind(binding)
    return routeTo(table, binding)
  }

  #tableFor(topic: string, name: string | undefined, retention: Retention | undefined): Table {
    const { catalog } = this.#registry
    const binding = catalog.bindings.get(topic)
    const bound = binding && catalog.byId(binding.tableId)
    const current = isTopicName(topic) ? catalog.route(topic)?.table : bound
    if (name === undefined) return current ?? this.#editor.create(this.#nameFor(topic), { retention })
    const named = catalog.find(name)
    if (named) return named
    return bound && bound === current
      ? this.#editor.alter(bound, { name })
      : this.#editor.create(name, { retention })
  }

  #nameFor(topic: string): string {
    return automaticName(topic, (name) => this.#registry.catalog.target(name) !== undefined)
  }
}

export function badTopic(topic: string): MillraceError {
  return new MillraceError('usage', {
    code: 'bad-topic',
    cause: `${JSON.stringify(topic.slice(0, 200))} is not a valid topic here.`,
    fix: 'Give levels with "/" between them. Only a filter may hold "+" or "#", each as a whole level.',
  })
}

export function unknownField(table: Table, name: string): MillraceError {
  return new MillraceError('usage', {
    code: 'unknown-field',
    cause: `table "${table.name}" has no field ${JSON.stringify(name)}.`,
    fix: suggest(
      name,
      table.fields.filter(({ owner }) => owner !== 'service').map((field) => field.name),
    ),
  })
}

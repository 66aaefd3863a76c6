import { parseJson, stringifyJson, valueAt } from '../model/json.ts'
import { fieldText } from '../model/json-text.ts'
import { columnOf, contestedColumn } from './columns.ts'
import type { Delivery, Mapping } from './delivery.ts'
import type { Shape } from './destination.ts'

/** An object's fields, with their values as JSON text. */
export interface Fields {
  readonly names: readonly string[]
  readonly values: readonly string[]
}

type Source = (key: Fields, record: Fields) => string

/** How the values of all messages with the same fields become a row. */
export interface Layout {
  readonly keyNames: readonly string[]
  readonly recordNames: readonly string[]
  readonly shape: Shape
  /** One for each column. */
  readonly sources: readonly Source[]
  readonly variationAt: number
  readonly flagAt: number
  /** Why such messages cannot be delivered. */
  readonly fault: string | undefined
}

/** Of the layouts that are remembered, in all. */
const NAMES_MAX = 2 ** 16
const NOTHING: Source = () => 'null'

/** Remembers layouts, as a stream's messages have few between them. */
export class Layouts {
  readonly #delivery: Delivery
  readonly #known = new Map<string, Layout>()
  #nameCount = 0
  #last: Layout | undefined

  constructor(delivery: Delivery) {
    this.#delivery = delivery
  }

  of(keyNames: readonly string[], recordNames: readonly string[]): Layout {
    const last = this.#last
    if (last && areEqual(last.keyNames, keyNames) && areEqual(last.recordNames, recordNames)) return last
    const id = JSON.stringify([keyNames, recordNames])
    this.#last = this.#known.get(id) ?? this.#remember(id, layoutOf(this.#delivery, keyNames, recordNames))
    return this.#last
  }

  #remember(id: string, layout: Layout): Layout {
    if (this.#nameCount > NAMES_MAX) {
      this.#known.clear()
      this.#nameCount = 0
    }
    this.#known.set(id, layout)
    this.#nameCount += layout.keyNames.length + layout.recordNames.length + 1
    return layout
  }
}

export function areEqual(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((name, at) => name === b[at])
}

function layoutOf(delivery: Delivery, keyNames: readonly string[], recordNames: readonly string[]): Layout {
  const { stream, target, mappings, takesAll } = delivery
  // A generated key tells an appended row nothing.
  const shown = stream.keyless && target.method === 'insert' ? [] : [...new Set(keyNames)].sort()
  const keyFields = [...new Set([...stream.key.filter((field) => shown.includes(field)), ...shown])]
  // Of repeated names the last counts.
  const places = new Map(recordNames.map((name, at) => [name, at]))
  const own = takesAll ? [...places.keys()].map((name) => ({ column: name, path: [name] })) : []
  const filled = [
    ...own,
    ...mappings.filter(({ path }) => !takesAll || path.length > 1 || !places.has(String(path[0]))),
  ]
  const sources = new Map<string, Source>()
  for (const field of keyFields)
    sources.set(columnOf(mappings, [field]), keySource(keyNames.lastIndexOf(field)))
  const keyLength = sources.size
  for (const mapping of filled)
    if (!sources.has(mapping.column)) sources.set(mapping.column, recordSource(mapping, places))
  for (const column of target.supplied) sources.set(column, NOTHING)
  const columns = [...sources.keys()]
  const contested = contestedColumn(filled, keyFields, target.supplied)
  return {
    keyNames,
    recordNames,
    shape: { columns, keyLength },
    sources: [...sources.values()],
    variationAt: columns.indexOf(target.variation),
    flagAt: columns.indexOf(target.deleted),
    fault:
      contested === undefined
        ? undefined
        : `Two values would go to the column ${JSON.stringify(contested)}. Give one another name in deliveries.${delivery.name}.columns.`,
  }
}

/** `1.0` is the key `1`, and must be so in a column of text too. */
function keySource(at: number): Source {
  return ({ values }) => {
    const value = values[at] as string
    return /^-?\d+[.eE]|^-0$/.test(value) ? stringifyJson(parseJson(value)) : value
  }
}

function recordSource({ path: [first, ...rest] }: Mapping, places: ReadonlyMap<string, number>): Source {
  const at = places.get(String(first))
  if (at === undefined) return NOTHING
  if (rest.length === 0) return (_, { values }) => values[at] as string
  return (_, { values }) => rest.reduce<string>(stepInto, values[at] as string)
}

function stepInto(json: string, step: string | number): string {
  if (json.startsWith('{')) return fieldText(json, String(step)) ?? 'null'
  return json.startsWith('[') ? stringifyJson(valueAt(parseJson(json), [step])) : 'null'
}

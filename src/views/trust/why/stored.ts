import type { Side } from '../../../filter/syntax.ts'
import { objectFromPairs } from '../../../model/code.ts'
import { isObject, type Json, type JsonObject, setField } from '../../../model/json.ts'
import { keyCode, keyFromCode, keyTextFromCode } from '../../../model/key.ts'
import { MillraceError } from '../../../model/problem.ts'
import { findPages } from '../../../storage/paging.ts'
import type { Row, Table } from '../../../storage/store.ts'
import type { Tables } from '../../stored/tables.ts'
import { type Edge, hasOneProbe, type ViewNode } from '../../view.ts'
import { type Candidate, Joiner } from '../joiner.ts'
import { otherType } from './rules.ts'

const PAGE_ROWS = 1024

/** The records that a view has stored, found by its own indexes. */
export class StoredRecords {
  readonly joiner = new Joiner((edge, { record }) => this.across(edge, 'local', record))
  readonly #tables: Tables
  readonly #signal: AbortSignal | undefined

  constructor(tables: Tables, signal: AbortSignal | undefined) {
    this.#tables = tables
    this.#signal = signal
  }

  tableOf(node: ViewNode): Table {
    return this.#tables.of(node)
  }

  async get(node: ViewNode, key: string): Promise<Row | undefined> {
    return (await this.tableOf(node).get([key]))[0]
  }

  /** The candidates at an edge's other end, for a record on this side. Only those that pass `where` are indexed. */
  async *across(edge: Edge, side: Side, record: JsonObject): AsyncGenerator<Candidate[]> {
    const isDown = side === 'local'
    const seen = isDown && hasOneProbe(edge) ? undefined : new Set<string>()
    for (const { branch, parentIndex, childIndex } of edge.lookups) {
      const [table, index] = isDown
        ? [this.tableOf(edge.child), childIndex]
        : [this.tableOf(edge.parent), parentIndex]
      for (const term of [branch[side].terms(record) ?? []].flat()) {
        for await (const rows of findPages(table, index, branch[side].probe(term), PAGE_ROWS)) {
          this.#signal?.throwIfAborted()
          const fresh = seen ? rows.filter(({ key }) => !seen.has(key) && seen.add(key)) : rows
          yield fresh.map(({ key, value }) => ({ key, text: value || null }))
        }
      }
    }
  }

  /** As the catalog says, or else as the first record has them. */
  async keyFieldsOf(node: ViewNode): Promise<readonly string[]> {
    if (node.stream.key.length > 0) return node.stream.key
    const [first = ''] = await this.tableOf(node).keys({ rowsMax: 1 })
    return Object.keys(keyFromCode(first))
  }

  /** The codes of what a user may mean, each a key or the value of a one-field key. */
  async codesOf(node: ViewNode, readings: readonly Json[]): Promise<string[]> {
    const { name, key: declared } = node.stream
    const fields = await this.keyFieldsOf(node)
    return readings.map((key) => {
      if (isObject(key)) return keyCode(key, declared)
      if (fields.length === 1) return keyCode(objectFromPairs([fields[0] as string, key]))
      throw new MillraceError('usage', {
        code: 'compound-key',
        cause: `the keys of "${name}" have ${fields.length > 0 ? `several fields: ${fields.join(', ')}` : 'no known fields'}.`,
        fix: `Give the whole key as JSON, such as {${(fields.length > 0 ? fields : ['id']).map((field) => `${JSON.stringify(field)}:7`)}}.`,
      })
    })
  }

  /** What may be wrong with a key that no record has, as a sentence: its fields, or their types. */
  async mistakeIn(node: ViewNode, code: string): Promise<string | undefined> {
    const [key, fields] = [keyFromCode(code), await this.keyFieldsOf(node)]
    const names = Object.keys(key)
    if (
      fields.length > 0 &&
      (names.length !== fields.length || !names.every((name) => fields.includes(name)))
    )
      return `The keys of "${node.stream.name}" are made of ${fields.join(', ')}.`
    const retyped = (changed: readonly string[]): string => {
      const other = { ...key }
      for (const name of changed) setField(other, name, otherType(key[name] as Json) ?? (key[name] as Json))
      return keyCode(other, node.stream.key)
    }
    const rows = await this.tableOf(node).get([...names.map((name) => [name]), names].map(retyped))
    const twin = rows.find((row) => row?.value)
    return twin && `Did you mean ${keyTextFromCode(twin.key)}?`
  }
}

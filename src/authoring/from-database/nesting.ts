// Draws a view from foreign keys.

import { groupBy } from '../../model/group-by.ts'
import type { ForeignKey, Table } from '../../sources/capture/database.ts'

export interface Node {
  readonly table: Table
  readonly joins: Join[]
}

export interface Join extends Node {
  readonly name: string
  /** The child's column, and the parent's. */
  readonly on: readonly (readonly [string, string])[]
  readonly one: boolean
}

/** More would not be readable, and a document would hold half of the database. */
const JOINS_MAX = 24
const DEPTH_MAX = 4

const LIKELY_ROOT = /^(customer|client|user|account|member|patient|person|people)s?$/i
/** `on` would read any other name as a path or an operator. */
const PLAIN_COLUMN = /^[^.$][^.]*$/

interface Place {
  readonly node: Node
  readonly above: readonly Table[]
  /** Its rows are looked up, and are shared with other documents. The rows that refer to them are not this one's. */
  readonly isLookUp: boolean
}

/** By `idOf`. Every table is tried as the root, so none may take a search of all. */
interface Links {
  readonly named: ReadonlyMap<string, Table>
  readonly referring: ReadonlyMap<string, readonly { readonly from: Table }[]>
}

/** The table that the others hang from: one that is named as people are, or else the one with the most below it. */
export function likelyRoot(tables: readonly Table[]): Table {
  const links = linksOf(tables)
  const weightOf = (table: Table): number => {
    const joins = joinsIn(nest(table, tables, links))
    const lists = joins.filter(({ one }) => !one).length
    return (lists > 0 && LIKELY_ROOT.test(table.name) ? 1e6 : 0) + 1e3 * lists + joins.length
  }
  const weights = tables.map(weightOf)
  return tables[weights.indexOf(Math.max(...weights))] as Table
}

/** Nearest first: the rows that refer to a row become lists in it, and those that it refers to become objects. */
export function nest(root: Table, tables: readonly Table[], links = linksOf(tables)): Node {
  const top: Node = { table: root, joins: [] }
  const places: Place[] = [{ node: top, above: [], isLookUp: false }]
  const shown = new Set([root])
  let count = 0
  for (const { node, above, isLookUp } of places) {
    const { table } = node
    const add = (other: Table, name: string, on: Join['on'], one: boolean, looksUp: boolean): void => {
      if (count++ >= JOINS_MAX) return
      const join = { table: other, name: unusedName(name, node), on, one, joins: [] }
      node.joins.push(join)
      // A table's own joins are shown once, where it first appears.
      if (!shown.has(other) && above.length + 1 < DEPTH_MAX)
        places.push({ node: join, above: [...above, table], isLookUp: looksUp })
      shown.add(other)
    }
    for (const key of usableKeys(table)) {
      const target = links.named.get(idOf(key.target))
      if (target && !above.includes(target))
        add(target, lookUpName(key, target), zip(key.targetColumns, key.columns), true, true)
    }
    const children = new Set(isLookUp ? [] : links.referring.get(idOf(table))?.map(({ from }) => from))
    for (const child of [...children].filter((each) => !shown.has(each))) {
      const keys = usableKeys(child).filter((key) => refersTo(key, table))
      for (const key of keys) {
        const name = keys.length > 1 ? `${child.name}_by_${lookUpName(key, table)}` : child.name
        const one = child.key.every((column) => key.columns.includes(column))
        add(child, name, zip(key.columns, key.targetColumns), one, false)
      }
    }
  }
  return top
}

export function joinsIn({ joins }: Node): Join[] {
  return joins.flatMap((join) => [join, ...joinsIn(join)])
}

export function refersTo({ target }: ForeignKey, { schema, name }: Pick<Table, 'schema' | 'name'>): boolean {
  return target.schema === schema && target.name === name
}

function linksOf(tables: readonly Table[]): Links {
  const keys = tables.flatMap((from) => from.foreignKeys.map(({ target }) => ({ from, target })))
  return {
    named: new Map(tables.map((table) => [idOf(table), table])),
    referring: groupBy(keys, ({ target }) => idOf(target)),
  }
}

function idOf({ schema, name }: Pick<Table, 'schema' | 'name'>): string {
  return JSON.stringify([schema, name])
}

function usableKeys({ foreignKeys }: Table): ForeignKey[] {
  const distinct = new Map(foreignKeys.map((key) => [JSON.stringify(key), key]))
  return [...distinct.values()].filter((key) =>
    [...key.columns, ...key.targetColumns].every((name) => PLAIN_COLUMN.test(name)),
  )
}

/** `billing_address_id` gives `billing_address`. */
function lookUpName({ columns }: ForeignKey, target: Table): string {
  const [column = ''] = columns
  return (columns.length === 1 && /^(.+?)(?:_id|_ID|Id|ID)$/.exec(column)?.[1]) || target.name
}

/** A join would replace a column of its name. */
function unusedName(wanted: string, { table, joins }: Node): string {
  const isUsed = (name: string): boolean => [...table.columns, ...joins].some((each) => each.name === name)
  let name = wanted
  for (let number = 2; isUsed(name); number++) name = `${wanted}_${number}`
  return name
}

function zip(left: readonly string[], right: readonly string[]): [string, string][] {
  return left.map((name, at) => [name, right[at] as string])
}

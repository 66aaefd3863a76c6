// The three methods that need no script.

import { type Json, type Path, stringifyJson } from '../../model/json.ts'
import { suggest } from '../../model/suggest.ts'
import { foldName, type Table } from '../catalog/table.ts'
import { bytesOf, type Cell, cellOf, isBinary, jsonOf, type Row, Unfit } from '../records/cells.ts'
import { DATABASE_NAME, type Field, OWNER_NAME, PAYLOAD } from '../records/fields.ts'
import { parsePath, readAt, withValueAt } from './path.ts'
import type { Mapping, Step } from './step.ts'
import type { Work } from './work.ts'

type MappingStep = Exclude<Step, { method: 'javascript' }>

/** A mapping with its path taken apart. */
interface Pair extends Mapping {
  readonly root: string
  readonly route: Path
}

/** The step at `at` of the table, made ready to run. */
export function mappingAction(table: Table, at: number): (work: Work) => void {
  const step = table.steps[at] as MappingStep
  const pairs = step.map.map(pairOf)
  if (step.method === 'jsonToDifferentTableFields') {
    const isTwin = (other: Step): boolean =>
      'table' in other && foldName(other.table) === foldName(step.table)
    const twinsBefore = table.steps.slice(0, at).filter(isTwin).length
    return (work) => insert(work, step.table, pairs, twinsBefore)
  }
  const move = step.method === 'jsonToTableFields' ? toField : toJson
  return (work) => {
    for (const pair of pairs) work.attempt(() => move(work, pair))
  }
}

export function fieldNamed(table: Table, name: string): Field {
  const field = table.field(name)
  if (field) return field
  const known = table.fields.filter(({ owner }) => owner === 'user').map((each) => each.name)
  throw new Unfit(
    `table "${table.name}" has no field ${JSON.stringify(name.slice(0, 100))}. ${suggest(name, known)}`,
  )
}

function pairOf(mapping: Mapping): Pair {
  const { field: root, route } = parsePath(mapping.path) ?? { field: mapping.path, route: [] }
  return { ...mapping, root, route }
}

function toField(work: Work, pair: Pair): void {
  const field = fieldNamed(work.table, pair.field)
  const value = read(work, pair, field)
  if (value !== undefined) work.set(field, value)
}

function toJson(work: Work, { field, root, route, path }: Pair): void {
  const source = fieldNamed(work.table, field)
  const target = fieldNamed(work.table, root)
  if (target.name === PAYLOAD && work.cameWithPayload)
    throw new Unfit(`the record came with a ${PAYLOAD}, which never changes. Write to a json field instead.`)
  if (route.length === 0) {
    work.set(target, whole(source, work.cell(source), target))
    return
  }
  const value = jsonOf(source, work.cell(source))
  const before = work.document(target)
  const after = withValueAt(before, route, value)
  if (after === undefined) throw new Unfit(`"${path}" cannot be written: "${target.name}" has another shape.`)
  work.set(target, after, false)
  const oldText = stringifyJson(readAt(before, route))
  if (oldText !== 'null' && oldText !== stringifyJson(value)) work.noteOverwrite(path, oldText)
}

/** Makes the whole record or none, so that a rerun can make up for it. */
function insert(work: Work, name: string, pairs: readonly Pair[], twinsBefore: number): void {
  const { lineage } = work
  const table = lineage.tableNamed(name)
  if (!table) throw new Unfit(`there is no table ${JSON.stringify(name)}.`)
  const row: Row = new Map()
    .set('create_ts', work.row.get('create_ts'))
    .set('source_database', DATABASE_NAME)
    .set('source_owner', OWNER_NAME)
    .set('source_table', work.table.name)
  const fill = (pair: Pair): void => {
    const field = fieldNamed(table, pair.field)
    const cell = cellOf(field, read(work, pair, field))
    lineage.admit(field, cell, null)
    if (cell !== null) row.set(field.name, cell)
  }
  if (pairs.map((pair) => work.attempt(() => fill(pair))).includes(false)) return
  lineage.admitOffspring()
  work.children.push({ key: `${table.id}.${twinsBefore}`, table, draft: { tableId: table.id, row } })
}

/** Undefined where the path leads nowhere. */
function read(work: Work, { root, route }: Pair, target: Field): Json | Uint8Array | undefined {
  const source = fieldNamed(work.table, root)
  if (route.length > 0) return readAt(work.document(source), route)
  const cell = work.cell(source)
  return cell === null ? undefined : whole(source, cell, target)
}

/** A payload is copied as it was published wherever the target can hold it so. */
function whole(source: Field, cell: Cell, target: Field): Json | Uint8Array {
  if (cell instanceof Uint8Array) return target.type === 'json' ? jsonOf(source, cell) : cell
  if (source.name !== PAYLOAD || cell === null) return jsonOf(source, cell)
  if (isBinary(target) || target.name === PAYLOAD) return bytesOf(source, cell)
  return target.type.endsWith('char') ? String(cell) : jsonOf(source, cell)
}

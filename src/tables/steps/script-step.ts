// The host's side of a `javascript` step. harness.ts is the other.

import { isObject, type Json, type JsonObject, parseJson, stringifyJson } from '../../model/json.ts'
import type { Outcome } from '../../sandbox/contract.ts'
import { cutShort } from '../../sandbox/faults.ts'
import { bytesOf, jsonTextOf, Unfit } from '../records/cells.ts'
import { type Field, isDerivable, PAYLOAD } from '../records/fields.ts'
import { fieldNamed } from './mappings.ts'
import type { Runner } from './runner.ts'
import type { Work } from './work.ts'

/** FairCom's scripts report a failure in this. Like `topic`, it gives way to a field of its name. */
const REPORT = 'transformError'
/** How many of the unknown fields that a script has set are named. */
const UNKNOWN_MAX = 5

/** Never rejects. */
export function runScript(work: Work, runner: Runner): Promise<void> {
  return new Promise((resolve) =>
    runner.call({
      tableId: work.table.id,
      input: () => inputOf(work),
      ask: (request) => answer(work, request),
      done(outcome) {
        work.attempt(() => take(work, outcome))
        resolve()
      },
    }),
  )
}

function inputOf(work: Work): string {
  const { table, draft } = work
  const binaries: string[] = []
  let fields = table.field('topic') ? '' : `"topic":${JSON.stringify(draft.topic ?? null)},`
  for (const field of table.fields) {
    if (work.cell(field) instanceof Uint8Array) binaries.push(field.name)
    fields += `${JSON.stringify(field.name)}:${textOf(work, field)},`
  }
  return `[{${fields.slice(0, -1)}},${JSON.stringify(binaries)}]`
}

function textOf(work: Work, field: Field): string {
  const cell = work.cell(field)
  if (cell instanceof Uint8Array) return JSON.stringify(bytesOf(field, cell).toString('latin1'))
  const text = jsonTextOf(field, cell)
  if (field.name === 'debug') return cell === null ? '[]' : text.startsWith('[') ? text : `[${text}]`
  if (field.name === 'metadata')
    return cell === null ? '{}' : text.startsWith('{') ? text : `{"value":${text}}`
  return field.name === 'error' && cell === null ? 'false' : text
}

function answer(work: Work, request: string): string {
  if (request === '') {
    const payload = fieldNamed(work.table, PAYLOAD)
    return bytesOf(payload, work.cell(payload)).toString('latin1')
  }
  work.attempt(() => setField(work, 'debug', objectOf(request).debug ?? null))
  return ''
}

function take(work: Work, outcome: Outcome): void {
  if (typeof outcome !== 'string') {
    work.fail(outcome.cause, outcome.place)
    return
  }
  const changes = objectOf(outcome)
  const report = reportOf(work, changes)
  const names = Object.keys(changes)
  const unknown = names.filter((name) => !work.table.field(name) && name !== REPORT && name !== 'topic')
  for (const name of [...names.filter((name) => work.table.field(name)), ...unknown.slice(0, UNKNOWN_MAX)])
    work.attempt(() => setField(work, name, changes[name] as Json))
  if (report !== undefined) work.fail(cutShort(report))
}

/** The script has copies of the fields that it may not set, and its changes to those are dropped. */
function setField(work: Work, name: string, value: Json): void {
  const field = fieldNamed(work.table, name)
  if (!isDerivable(field) || field.name === 'error' || field.name === 'log') return
  const isEmpty =
    (field.name === 'debug' && Array.isArray(value) && value.length === 0) ||
    (field.name === 'metadata' && isObject(value) && Object.keys(value).length === 0)
  work.set(field, isEmpty ? null : value)
}

function reportOf(work: Work, changes: JsonObject): string | undefined {
  const log = stringifyJson(changes.log) === work.row.get('log') ? null : changes.log
  const reason = (work.table.field(REPORT) ? null : changes[REPORT]) ?? log ?? null
  if (reason !== null) return typeof reason === 'string' ? reason : stringifyJson(reason)
  return changes.error ? 'The script set record.error.' : undefined
}

function objectOf(text: string): JsonObject {
  const value = text.startsWith('{') && parseJson(text)
  if (isObject(value)) return value
  throw new Unfit('The record could not be read. The script may have replaced a built-in function.')
}

import { decodeAll } from '../../../model/code.ts'
import { numberFrom } from '../../../model/exact-number.ts'
import { type Json, type JsonObject, parseJson } from '../../../model/json.ts'
import { breathe } from '../../../runtime/breathe.ts'
import { abridged, pathText } from '../../../runtime/verify/mismatch.ts'
import { scanPages } from '../../../storage/paging.ts'
import type { Row, Table } from '../../../storage/store.ts'
import type { Measure } from '../../result.ts'
import { totalsTerm } from '../../stored/tables.ts'
import type { Edge } from '../../view.ts'
import type { Auditor, Ruling } from './audit.ts'
import { type Amount, amountOf, amountText, Figure, plus, ZERO } from './figures.ts'
import type { Reporter } from './reporter.ts'
import { type Truth, totalTermsOf } from './truth.ts'

const PAGE_ROWS = 2048
/** More than the most shards, each of which has a row for a term. */
const ROWS_PER_TERM_MAX = 2 ** 16
const PARTS = ['count', 'unsummed', 'sum'] as const
const SAVED_PART = /^-?\d{1,2100}(\.\d{1,2100})?(e-?\d{1,4})?$/

export interface TotalsParts {
  readonly table: Table
  readonly truth: Truth
  readonly auditor: Auditor
  readonly reporter: Reporter
}

/** Holds a join's running totals to sums of the true records. Gives what `Auditor.decideNoted` does. */
export async function auditTotals(edge: Edge, parts: TotalsParts): Promise<number> {
  const { table, truth, auditor } = parts
  const prefix = totalsTerm(edge, '')
  for (const terms of truth.totalTerms(edge)) {
    for (const term of terms) auditor.note(term)
    await breathe()
  }
  for await (const rows of scanPages(table, PAGE_ROWS)) {
    for (const [term] of rows.map(({ terms }) => terms))
      if (typeof term === 'string' && term.startsWith(prefix)) auditor.note(term.slice(prefix.length))
    await breathe()
  }
  return auditor.decideNoted({
    async read(terms) {
      const probes = terms.map((term) => prefix + term)
      const found = await table.find(0, probes, ROWS_PER_TERM_MAX)
      const cut = found.findIndex(({ next }, at) => at > 0 && next !== undefined)
      return found.slice(0, cut === -1 ? undefined : cut).map(({ rows }) => rows)
    },
    judge: (term, rows) => judgeTotal(edge, term, rows, parts),
  })
}

async function judgeTotal(
  edge: Edge,
  term: string,
  rows: readonly Row[],
  parts: TotalsParts,
): Promise<Ruling> {
  const measures = edge.aggregate as Measure[]
  const [expected, round] = await addUp(edge, term, parts.truth)
  const saved = rows.map(({ value }) => amountsIn(value, expected.length))
  const actual = expected.map((_, at) =>
    saved.reduce((sum, amounts) => plus(sum, amounts?.[at] ?? ZERO), ZERO),
  )
  const changes = actual.map(([units, exponent], at) =>
    amountText(plus(expected[at] as Amount, [-units, exponent])),
  )
  const unreadable = rows.filter((_, at) => !saved[at]).map(({ key }) => key)
  const at = changes.findIndex((change) => change !== '0')
  if (at === -1 && unreadable.length === 0) return 'right'
  const shown = (amounts: readonly Amount[]): Json | undefined =>
    abridged(numberFrom(amountText(amounts[at] as Amount)))
  const path = (): string =>
    pathText([(measures[Math.floor(at / PARTS.length)] as Measure).name, PARTS[at % PARTS.length] as string])
  const flaw =
    unreadable.length > 0
      ? { detail: 'it cannot be read' }
      : { path: path(), expected: shown(expected), actual: shown(actual) }
  const change = measures.map((_, index) => {
    const [count, unsummed, sum] = changes.slice(index * PARTS.length)
    return [Number(count), Number(unsummed), sum]
  })
  const isDue = expected.some(([units]) => units !== 0n)
  return parts.reporter.suspect(
    round,
    {
      kind: rows.length === 0 ? 'missing' : isDue ? 'wrong' : 'extra',
      subject: 'running total',
      key: { on: valuesIn(term) },
      of: edge.child.id,
      ...flaw,
    },
    {
      kind: 'total',
      node: edge.child.number,
      term: totalsTerm(edge, term),
      change: JSON.stringify(change),
      unreadable,
    },
  )
}

/** The parts of each measure in turn, and the last round in which one of the records changed. */
async function addUp(edge: Edge, term: string, truth: Truth): Promise<[Amount[], round: number]> {
  const figures = (edge.aggregate as Measure[]).map((measure) => new Figure(measure))
  let last = 0
  for (const entries of truth.countedIn(edge, term)) {
    for (const { text, round } of entries) {
      const record = text === null ? undefined : (parseJson(text) as JsonObject)
      if (record && totalTermsOf(edge, record).includes(term))
        for (const figure of figures) figure.add(record)
      last = Math.max(last, round)
    }
    await breathe()
  }
  return [
    figures.flatMap(({ count, unsummed, sum }): Amount[] => [[BigInt(count), 0], [BigInt(unsummed), 0], sum]),
    last,
  ]
}

/** Undefined if it is no saved tally with so many parts. */
function amountsIn(value: string, count: number): Amount[] | undefined {
  try {
    const parts: string[] = JSON.parse(value).flat().map(String)
    return parts.length === count && parts.every((part) => SAVED_PART.test(part))
      ? parts.map(amountOf)
      : undefined
  } catch {
    return undefined
  }
}

function valuesIn(term: string): Json {
  try {
    return decodeAll(term)
  } catch {
    return term
  }
}

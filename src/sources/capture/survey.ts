import type { Finding } from '../../model/problem.ts'
import { suggest } from '../../model/suggest.ts'
import type { Capture } from './capture.ts'
import type { Database, Subject, Table, TableName } from './database.ts'
import { labelOf, type Rule, sharedStream } from './rules.ts'

/** A table that the settings take. */
export interface Chosen extends Subject {
  readonly label: string
  readonly stream: string
  readonly rule: Rule
}

export interface Survey {
  /** In the order of the rules. */
  readonly tables: readonly Chosen[]
  /** These cannot be captured. */
  readonly keyless: readonly Chosen[]
  readonly findings: readonly Finding[]
  /** Those of `tables` whose list of columns is at fault. */
  readonly miswritten: ReadonlySet<Chosen>
  /** All that the database has. */
  readonly names: readonly TableName[]
}

/** Applies a source's rules to the tables that its database has now. */
export async function survey(database: Database, capture: Capture): Promise<Survey> {
  const { rules } = capture
  const names = await database.names()
  const ruled = names.map((name) => rules.ruleFor(name))
  const used = new Set(ruled)
  const findings = rules.all.flatMap((rule) =>
    used.has(rule) || names.some(rule.matches) ? [] : unmatched(rule, names, capture),
  )
  const described = await database.describe(names.filter((_, at) => ruled[at]))
  const ranks = new Map(rules.all.map((rule, at) => [rule, at]))
  const rank = ({ rule }: Chosen): number => ranks.get(rule) as number
  const all = described.map((table) => choose(table, capture))
  all.sort((a, b) => rank(a) - rank(b) || (a.label < b.label ? -1 : 1))
  const byStream = new Map<string, Chosen>()
  // A table that is named keeps its stream, whatever a pattern finds.
  for (const table of all) if (table.rule.stream !== undefined) byStream.set(table.stream, table)
  const tables = all.filter((table) => {
    if (table.key.length === 0) return false
    const { stream, label, rule } = table
    const writer = capture.givens.writerOf(stream) ?? capture.name
    const rival = writer === capture.name ? byStream.get(stream) : { label: writer }
    if (rival && rival !== table)
      findings.push({ path: rule.path, ...sharedStream(rival.label, label, stream) })
    else byStream.set(stream, table)
    return byStream.get(stream) === table
  })
  const faults = tables.map((table) => columnFindings(table, described))
  const miswritten = new Set(tables.filter((_, at) => faults[at]?.length))
  findings.push(...faults.flat())
  return { tables, keyless: all.filter(({ key }) => key.length === 0), findings, miswritten, names }
}

export function choose(table: Table, { rules }: Capture): Chosen {
  const rule = rules.ruleFor(table) as Rule
  const takes = (column: string): boolean =>
    table.key.includes(column) || (rule.columns?.includes(column) ?? !rule.without.includes(column))
  return { ...table, label: labelOf(table), stream: rules.streamOf(table) as string, rule, takes }
}

/** A collection is made by its first document, so it may be yet to come. */
function unmatched(
  { text, path, stream }: Rule,
  names: readonly TableName[],
  { settings }: Capture,
): Finding {
  const isMongo = settings.type === 'mongodb'
  const noun = isMongo ? 'collection' : 'table'
  const known = names.map((name) =>
    text.includes('.') && !isMongo ? `${name.schema}.${name.name}` : labelOf(name),
  )
  return {
    path,
    code: 'unknown-table',
    warning: isMongo || stream === undefined,
    cause: `the database has no ${noun} ${stream === undefined ? 'that matches ' : ''}"${text}", or the user may not see it.`,
    fix:
      known.length > 0
        ? suggest(text, known)
        : 'Check the name of the database in the URL of the connection.',
  }
}

/** A misspelt column under `without` would be captured, so that is an error too. */
function columnFindings(table: Chosen, described: readonly Table[]): Finding[] {
  const { rule, label, key, schema } = table
  const list = rule.columns ? 'columns' : 'without'
  const listed = rule.columns ?? rule.without
  if (listed.length === 0) return []
  const known = described.filter(rule.matches).flatMap(({ columns }) => columns.map(({ name }) => name))
  return listed.flatMap((column, index): Finding[] => {
    const path = [...rule.path, list, index]
    if (list === 'without' && key.includes(column)) {
      const cause = `"${column}" is in the key of "${label}", and so cannot be left out.`
      return [{ path, code: 'key-left-out', cause, fix: 'Remove it from "without".' }]
    }
    // The fields of a collection are not known.
    if (schema === '' || known.includes(column)) return []
    const cause = `"${rule.text}" has no column "${column}".`
    return [{ path, code: 'unknown-column', cause, fix: suggest(column, known) }]
  })
}

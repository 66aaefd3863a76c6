// Which tables a source takes, and into which streams. This needs no server.

import { groupBy } from '../../model/group-by.ts'
import type { Path } from '../../model/json.ts'
import type { Report } from '../../model/problem.ts'
import { NAME_PATTERN, NAME_RULE } from '../../model/stream.ts'
import type { TableName } from './database.ts'
import type { CaptureSettings } from './settings.ts'

/** One entry of `tables`. */
export interface Rule {
  /** As it was written. */
  readonly text: string
  /** From the source's settings. */
  readonly path: Path
  /** Undefined for a pattern. */
  readonly stream: string | undefined
  readonly columns: readonly string[] | undefined
  readonly without: readonly string[]
  matches(table: TableName): boolean
}

export class Rules {
  readonly all: readonly Rule[]
  readonly #settings: CaptureSettings
  readonly #excluded: Rule['matches'][]
  readonly #patterns: readonly Rule[]
  /** The other rules, by the table's name without its schema. */
  readonly #named: ReadonlyMap<string, readonly Rule[]>

  constructor(settings: CaptureSettings) {
    this.#settings = settings
    this.#excluded = settings.exclude.map((text) => this.#matcher(text))
    this.all = settings.tables.map((entry, index) => {
      const { name, to, columns, without = [] } = typeof entry === 'string' ? { name: entry } : entry
      const stream = name.includes('*') ? undefined : (to ?? this.#streamNamedAfter(this.#split(name)[1]))
      return { text: name, path: ['tables', index], stream, columns, without, matches: this.#matcher(name) }
    })
    this.#patterns = this.all.filter(({ stream }) => stream === undefined)
    this.#named = groupBy(
      this.all.filter(({ stream }) => stream !== undefined),
      ({ text }) => this.#split(text)[1],
    )
  }

  /** A rule that names the table comes before the patterns, and is not subject to `exclude`. */
  ruleFor(table: TableName): Rule | undefined {
    const named = this.#named.get(table.name)?.find((rule) => rule.matches(table))
    if (named || this.#excluded.some((excludes) => excludes(table))) return named
    return this.#patterns.find((rule) => rule.matches(table))
  }

  streamOf(table: TableName): string | undefined {
    const rule = this.ruleFor(table)
    return rule && (rule.stream ?? this.#streamNamedAfter(table.name))
  }

  /** Whether a pattern would give this stream to a table that is yet to be made. */
  mayFind(stream: string): boolean {
    return this.#patterns.some(({ text }) => fits(this.#settings.prefix + this.#split(text)[1], stream))
  }

  /** Reports what the schema cannot see. */
  check(report: Report): void {
    const { tables, prefix } = this.#settings
    if (!NAME_PATTERN.test(`${prefix}a`)) {
      const cause = `${JSON.stringify(prefix)} cannot begin the name of a stream.`
      report({ path: ['prefix'], code: 'bad-stream', cause, fix: NAME_RULE })
    }
    for (const [index, { text, path, stream, columns, without }] of this.all.entries()) {
      const entry = tables[index]
      const to = typeof entry === 'string' ? undefined : entry?.to
      const earlier = this.all
        .slice(0, index)
        .find((other) => other.text === text || (stream && other.stream === stream))
      if (to !== undefined && stream === undefined) {
        const cause = `"${text}" is a pattern, and each of its tables needs a stream of its own.`
        report({
          path: [...path, 'to'],
          code: 'pattern-with-stream',
          cause,
          fix: 'Remove "to", and use "prefix".',
        })
      } else if (to !== undefined && !NAME_PATTERN.test(to)) {
        report({
          path: [...path, 'to'],
          code: 'bad-stream',
          cause: `"${to}" cannot name a stream.`,
          fix: NAME_RULE,
        })
      }
      if (earlier?.text === text) {
        report({ path, code: 'repeated-table', cause: `"${text}" is listed twice.`, fix: 'List it once.' })
      } else if (earlier) report({ path, ...sharedStream(earlier.text, text, stream as string) })
      const nested = [...(columns ?? []), ...without].find((column) => column.includes('.'))
      if (nested !== undefined && this.#settings.type === 'mongodb') {
        const cause = `"${nested}" reaches inside a field, but only whole fields can be chosen.`
        report({ path, code: 'nested-column', cause, fix: `Name "${nested.split('.')[0]}".` })
      }
      if (columns && without.length > 0) {
        const cause = `"${text}" has both "columns" and "without".`
        report({ path: [...path, 'without'], code: 'both-column-lists', cause, fix: 'Keep one of them.' })
      }
    }
  }

  #streamNamedAfter(table: string): string {
    return streamNameOf(this.#settings.prefix + table)
  }

  /** A collection has no schema, and may well have a dot in its name. */
  #split(text: string): [schema: string | undefined, name: string] {
    const dot = this.#settings.type === 'mongodb' ? -1 : text.indexOf('.')
    return dot === -1 ? [undefined, text] : [text.slice(0, dot), text.slice(dot + 1)]
  }

  #matcher(text: string): Rule['matches'] {
    const [schema, name] = this.#split(text)
    return (table) =>
      fits(name, table.name) && (schema === undefined ? table.isAtHand : fits(schema, table.schema))
  }
}

export function sharedStream(
  one: string,
  other: string,
  stream: string,
): { code: string; cause: string; fix: string } {
  return {
    code: 'shared-stream',
    cause: `"${one}" and "${other}" would both write the stream "${stream}".`,
    fix: `Give the table another under "tables", as in { name: ${JSON.stringify(other)}, to: ${stream}_2 }.`,
  }
}

export function streamNameOf(table: string): string {
  return table.replace(/^[.-]|[^\w.-]/g, '_').slice(0, 200)
}

/** The shortest name that finds a table. */
export function labelOf({ schema, name, isAtHand }: TableName): string {
  return schema === '' || (isAtHand && !name.includes('.')) ? name : `${schema}.${name}`
}

function fits(pattern: string, text: string): boolean {
  if (!pattern.includes('*')) return text === pattern
  const [first = '', ...parts] = pattern.split('*')
  const last = parts.pop() as string
  let at = text.startsWith(first) ? first.length : -1
  for (const part of parts)
    at = at === -1 || !text.includes(part, at) ? -1 : text.indexOf(part, at) + part.length
  return at !== -1 && text.endsWith(last) && text.length - last.length >= at
}

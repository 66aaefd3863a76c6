// What a logged statement does to tables. The server has run it, so it is valid.

import { type Quoting, type Token, tokensOf } from './tokens.ts'

export interface Statement extends Quoting {
  readonly sql: string
  /** The default database, or empty. */
  readonly schema: string
}

export interface Effect {
  readonly schema: string
  /** Undefined stands for every table of the database. */
  readonly name: string | undefined
  /** What becomes of the rows: they stay, they are gone, or they change in a way that the log does not show. */
  readonly rows: 'kept' | 'truncate' | 'reread'
  /** The columns may differ from here on. */
  readonly redefines: boolean
}

/** A call of a function that writes is logged as SELECT or DO. */
const WRITES = ['INSERT', 'REPLACE', 'UPDATE', 'DELETE', 'LOAD', 'WITH', 'SELECT', 'DO', 'CALL']

/** The clauses of ALTER TABLE that may remove, bring or convert rows, by their first words. */
const REWRITES =
  /^(?:MODIFY|CHANGE|CONVERT|EXCHANGE|TRUNCATE|DISCARD|IMPORT|DROP (?:PARTITION|PRIMARY)|RENAME (?!COLUMN|INDEX|KEY))\b/

class Reader {
  readonly tokens: readonly Token[]
  readonly #schema: string
  at = 0

  constructor(tokens: readonly Token[], schema: string) {
    this.tokens = tokens
    this.#schema = schema
  }

  /** Passes the next word if it is one of these. */
  accept(...words: string[]): boolean {
    const found = words.includes(this.tokens[this.at]?.word ?? '')
    if (found) this.at++
    return found
  }

  /** Passes everything up to and including this word. */
  seek(word: string): boolean {
    while (this.at < this.tokens.length) if (this.tokens[this.at++]?.word === word) return true
    return false
  }

  /** Also passes IF EXISTS or IF NOT EXISTS before it. */
  name(): string {
    if (this.accept('IF')) this.seek('EXISTS')
    return this.tokens[this.at++]?.text ?? ''
  }

  table(rows: Effect['rows'], redefines = true): Effect {
    const first = this.name()
    const [schema, name] = this.accept('.') ? [first, this.name()] : [this.#schema, first]
    if (this.accept('WAIT')) this.at++
    else this.accept('NOWAIT')
    return { schema, name, rows, redefines }
  }

  database(): Effect {
    return { schema: this.name(), name: undefined, rows: 'truncate', redefines: true }
  }
}

export function effectsOf(statement: Statement): Effect[] {
  // A write may have millions of tokens, so they are not gathered.
  const [first] = tokensOf(statement.sql, statement)
  if (WRITES.includes(first?.word ?? ''))
    return writeEffects(tokensOf(statement.sql, statement), statement.schema)
  const reader = new Reader([...tokensOf(statement.sql, statement)], statement.schema)
  if (reader.accept('SET') && !(reader.accept('STATEMENT') && reader.seek('FOR'))) return []
  if (reader.accept(...WRITES)) return writeEffects(reader.tokens, statement.schema)
  if (reader.accept('ALTER')) return alterEffects(reader)
  if (reader.accept('CREATE')) return createEffects(reader)
  if (reader.accept('TRUNCATE')) {
    reader.accept('TABLE')
    return [reader.table('truncate', false)]
  }
  const effects: Effect[] = []
  if (reader.accept('DROP')) {
    if (reader.accept('DATABASE', 'SCHEMA')) return [reader.database()]
    if (!reader.accept('TABLE', 'TABLES')) return []
    do effects.push(reader.table('truncate'))
    while (reader.accept(','))
  } else if (reader.accept('RENAME') && reader.accept('TABLE', 'TABLES')) {
    do effects.push(reader.table('reread'))
    while (reader.accept('TO', ','))
  }
  return effects
}

/** Through views, triggers and functions, a write may reach any table of a database that it names or runs in. */
function writeEffects(tokens: Iterable<Token>, own: string): Effect[] {
  const schemas = new Set([own])
  let last: Token | undefined
  for (const token of tokens) {
    if (token.word === '.' && last && !/^\d+$/.test(last.word)) schemas.add(last.text)
    last = token
  }
  return Array.from(schemas, (schema) => ({
    schema,
    name: undefined,
    rows: 'reread',
    redefines: false,
  }))
}

function createEffects(reader: Reader): Effect[] {
  const replaces = reader.accept('OR') && reader.accept('REPLACE')
  if (reader.accept('DATABASE', 'SCHEMA')) return replaces ? [reader.database()] : []
  if (!reader.accept('TABLE')) return []
  const effect = reader.table(replaces ? 'truncate' : 'kept')
  return [reader.seek('SELECT') ? { ...effect, rows: 'reread' } : effect]
}

function alterEffects(reader: Reader): Effect[] {
  reader.accept('ONLINE')
  // With IGNORE, a new unique index deletes the rows that break it.
  let rewrites = reader.accept('IGNORE')
  reader.accept('ONLINE')
  if (!reader.accept('TABLE')) return []
  const altered = reader.table('kept')
  const others: Effect[] = []
  for (const start of clauseStarts(reader)) {
    const words = reader.tokens.slice(start, start + 2).map(({ word }) => word || 'NAME')
    if (!REWRITES.test(words.join(' '))) continue
    rewrites = true
    reader.at = start
    if (reader.accept('RENAME')) {
      reader.accept('TO', 'AS', '=')
      others.push(reader.table('reread'))
    } else if (reader.accept('EXCHANGE', 'CONVERT') && reader.seek('TABLE'))
      others.push(reader.table('reread'))
  }
  return [{ ...altered, rows: rewrites ? 'reread' : 'kept' }, ...others]
}

function clauseStarts({ tokens, at: first }: Reader): number[] {
  const starts = [first]
  let depth = 0
  for (let at = first; at < tokens.length; at++) {
    const word = tokens[at]?.word
    if (word === '(') depth++
    else if (word === ')') depth--
    else if (word === ',' && depth === 0) starts.push(at + 1)
  }
  return starts
}

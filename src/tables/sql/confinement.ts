import { MillraceError } from '../../model/problem.ts'
import { closest } from '../../model/suggest.ts'
import type { Connection, Statement } from '../../storage/sqlite/driver.ts'
import { REGISTERS } from '../catalog/names.ts'
import { foldName } from '../catalog/table.ts'
import { notAQuery } from './statement.ts'

/** SQLite's codes. */
const VERDICT = { allow: 0, deny: 1 } as const
const ACTION = { read: 20, select: 21, function: 31, recursive: 33 } as const

/** These look like tables, but read only their arguments. */
const TABLE_FUNCTIONS = ['json_each', 'json_tree', 'jsonb_each', 'jsonb_tree']
const FORBIDDEN_FUNCTIONS = ['load_extension', 'fts3_tokenizer', 'rtreecheck']
const OPENING_CODES = ['OpenRead', 'ReopenIdx']

/** Keeps one query to reading the integration tables and the registers. It is for use within one transaction. */
export class Confinement {
  readonly #connection: Connection
  readonly #names: readonly string[]
  readonly #readable: ReadonlySet<string>
  /** The table to which each b-tree belongs, by its root page. */
  readonly #owners: ReadonlyMap<number, string>
  #refusal: MillraceError | undefined

  constructor(connection: Connection) {
    const rowsOf = (sql: string) => connection.prepare(sql, { returnArrays: true }).all()
    this.#connection = connection
    this.#names = [...rowsOf('SELECT name FROM _tables').flat(), ...REGISTERS]
    this.#readable = new Set([...this.#names, ...TABLE_FUNCTIONS].map(foldName))
    this.#owners = new Map(rowsOf('SELECT rootpage, tbl_name FROM sqlite_schema WHERE rootpage > 0'))
  }

  /** The rules hold while `use` runs, since some virtual tables prepare statements of their own only then. */
  run<Result>(sql: string, use: (statement: Statement) => Result): Result {
    this.#connection.setAuthorizer((action, first, second) => {
      const refusal = this.#objection(action, first ?? '', second ?? '')
      this.#refusal ??= refusal
      return refusal ? VERDICT.deny : VERDICT.allow
    })
    try {
      this.#checkProgram(sql)
      return use(this.#connection.prepare(sql, { returnArrays: true, readBigInts: true }))
    } catch (error) {
      const [, missing] = /^no such table: (.*)$/s.exec((error as Error).message) ?? []
      throw this.#refusal ?? (missing === undefined ? error : this.#unknownTable(missing))
    } finally {
      this.#connection.setAuthorizer(null)
    }
  }

  #objection(action: number, table: string, name: string): MillraceError | undefined {
    switch (action) {
      case ACTION.select:
      case ACTION.recursive:
        return undefined
      case ACTION.read:
        // Without a column, it may be a table of the query's own WITH.
        return name === '' || this.#readable.has(foldName(table)) ? undefined : this.#unknownTable(table)
      case ACTION.function:
        return FORBIDDEN_FUNCTIONS.includes(foldName(name)) ? forbiddenFunction(name) : undefined
      default:
        return notAQuery()
    }
  }

  /** The authorizer hears nothing of the columns of USING and NATURAL. The compiled program shows all that is opened. */
  #checkProgram(sql: string): void {
    for (const { opcode, p2: rootPage } of this.#connection.prepare(`EXPLAIN ${sql}`).all()) {
      if (!OPENING_CODES.includes(opcode)) continue
      const table = this.#owners.get(rootPage) ?? 'sqlite_schema'
      if (!this.#readable.has(foldName(table))) throw this.#unknownTable(table)
    }
  }

  #unknownTable(name: string): MillraceError {
    const near = closest(name, this.#names)
    return new MillraceError('not-found', {
      code: 'unknown-table',
      cause: `there is no table ${JSON.stringify(name)} that queries can read.`,
      fix: near === undefined ? 'List the tables with `millrace tables`.' : `Did you mean "${near}"?`,
    })
  }
}

function forbiddenFunction(name: string): MillraceError {
  const cause = `queries cannot call ${name}().`
  return new MillraceError('usage', { code: 'read-only', cause, fix: 'Take it out.' })
}

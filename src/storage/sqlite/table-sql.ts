import type { TableSpec } from '../store.ts'
import { LIMIT } from './database.ts'
import { IS_SMALL, packedSelect } from './packed-rows.ts'

export type IndexSpecs = NonNullable<TableSpec['indexes']>

export const ROWS_PER_INSERT = 32

export interface IndexSql {
  /** Takes a JSON list of terms, and a limit for all of them together. Gives packed rows. */
  readonly among: string
  /** Takes a term and a limit. */
  readonly equal: string
  /** Takes a term and key to start at, a term to end before, and a limit. Gives the term last. */
  readonly range: string
  readonly count: string
}

/** The statements of one table. Its rows read as key, meta, value, then a column for each index. */
export interface TableSql {
  readonly create: string
  readonly drop: string
  /** Takes a JSON list of keys. Gives packed rows. */
  readonly get: string
  readonly getMeta: string
  readonly getWhole: string
  readonly scan: string
  readonly keys: string
  /** These two pass over a row whose terms would change, and so touch no index for one that exists. */
  readonly putOne: string
  readonly putMany: string
  /** Also changes the terms of plain indexes, and passes over a row whose lists of terms would change. */
  readonly moveMany: string
  readonly replace: string
  /** Takes a JSON list of keys. */
  readonly remove: string
  readonly indexes: readonly IndexSql[]
}

export function tableSql(id: number, indexes: IndexSpecs): TableSql {
  const table = `rows_${id}`
  const termColumns = indexes.map((_, index) => `, term_${index}`).join('')
  const bulky = ['r.value', ...indexes.map((_, index) => `term_${index}`)]
  const paged = `r.key, meta, ${bulky.map((column) => `iif(${IS_SMALL}, ${column}, NULL)`).join(', ')}`
  const values = `(?, ?, ?${', ?'.repeat(indexes.length)})`
  const into = `INTO ${table} (key, meta, value${termColumns}) VALUES`
  const many = Array(ROWS_PER_INSERT).fill(values).join(', ')
  const asked = `json_each(?) AS asked LEFT JOIN ${table} AS r ON r.key = asked.value`
  const multi = indexes.flatMap((spec, index) => (spec.multi ? [index] : []))
  return {
    // The value has no type, so that SQLite converts none of its forms.
    create: [
      `CREATE TABLE ${table} (key TEXT PRIMARY KEY, meta TEXT${termColumns}, value)`,
      ...indexes.map((spec, index) => (spec.multi ? createMultiIndex : createIndex)(table, index)),
    ].join(';\n'),
    drop: [table, ...multi.map((index) => `${table}_${index}`)]
      .map((name) => `DROP TABLE ${name}`)
      .join(';\n'),
    get: packedSelect(
      `json_each(?) AS asked CROSS JOIN ${table} AS r ON r.key = asked.value`,
      indexes.length,
    ),
    getMeta: `SELECT json_group_array(meta) FROM ${asked}`,
    getWhole: `SELECT key, meta, value${termColumns} FROM ${table} WHERE key = ?`,
    scan: `SELECT ${paged} FROM ${table} AS r WHERE key >= ? AND key < ? ORDER BY key ${LIMIT}`,
    keys: `SELECT key FROM ${table} WHERE key >= ? AND key < ? ORDER BY key ${LIMIT}`,
    // OR FAIL spares SQLite a journal for each statement. The transaction is rolled back all the same.
    putOne: `INSERT OR FAIL ${into} ${values} ${update(indexes, false)}`,
    putMany: `INSERT OR FAIL ${into} ${many} ${update(indexes, false)}`,
    moveMany: `INSERT OR FAIL ${into} ${many} ${update(indexes, true)}`,
    replace: `INSERT OR REPLACE ${into} ${values}`,
    remove: `DELETE FROM ${table} WHERE key IN (SELECT value FROM json_each(?))`,
    indexes: indexes.map((_, index) => indexSql(table, index, indexes, paged)),
  }
}

function update(indexes: IndexSpecs, moves: boolean): string {
  const terms = indexes.map(({ multi }, index) => ({ term: `term_${index}`, isSet: moves && !multi }))
  const set = terms.map(({ term, isSet }) => (isSet ? `, ${term} = excluded.${term}` : '')).join('')
  const same = terms.map(({ term, isSet }) => (isSet ? '' : ` AND ${term} IS excluded.${term}`)).join('')
  return `ON CONFLICT DO UPDATE SET meta = excluded.meta, value = excluded.value${set} WHERE true${same}`
}

function createIndex(table: string, index: number): string {
  return `CREATE INDEX ${table}_${index} ON ${table} (term_${index}, key) WHERE term_${index} IS NOT NULL`
}

/** The row holds its terms as a JSON list, and triggers keep a table with an entry for each. */
function createMultiIndex(table: string, index: number): string {
  const entries = `${table}_${index}`
  return `
    CREATE TABLE ${entries} (term TEXT, key TEXT, PRIMARY KEY (term, key)) WITHOUT ROWID;
    CREATE TRIGGER ${entries}_add AFTER INSERT ON ${table} WHEN new.term_${index} IS NOT NULL BEGIN
      INSERT INTO ${entries} SELECT value, new.key FROM json_each(new.term_${index});
    END;
    CREATE TRIGGER ${entries}_remove AFTER DELETE ON ${table} BEGIN
      DELETE FROM ${entries} WHERE key = old.key AND term IN (SELECT value FROM json_each(old.term_${index}));
    END`
}

function indexSql(table: string, index: number, indexes: IndexSpecs, columns: string): IndexSql {
  const [source, term, key] = indexes[index]?.multi
    ? [`${table}_${index} AS e CROSS JOIN ${table} AS r ON r.key = e.key`, 'e.term', 'e.key']
    : [`${table} AS r INDEXED BY ${table}_${index}`, `term_${index}`, 'r.key']
  const between = `(${term}, ${key}) >= (?, ?) AND ${term} < ?`
  return {
    // The order of the loops gives the order of the rows; ORDER BY would sort them again.
    among: packedSelect(
      `json_each(?) AS asked CROSS JOIN ${source} WHERE ${term} = asked.value ${LIMIT}`,
      indexes.length,
    ),
    equal: `SELECT ${columns} FROM ${source} WHERE ${term} = ? ORDER BY ${key} ${LIMIT}`,
    range: `SELECT ${columns}, ${term} FROM ${source} WHERE ${between} ORDER BY ${term}, ${key} ${LIMIT}`,
    count: `SELECT count(*) FROM ${source} WHERE ${term} = ?`,
  }
}

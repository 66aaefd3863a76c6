import { literal, quote } from '../../connections/mysql/quote.ts'
import type { FieldType } from '../../model/stream.ts'
import type { Grammar, NewColumn } from '../sql/grammar.ts'
import { OWN_COMMENT } from '../sql/table.ts'

const NAME_LENGTH_MAX = 64
const KEY_BYTES_MAX = 3072
/** No type but text takes more of a key. */
const FIXED_BYTES_MAX = 32
const CHARACTER_BYTES = 4

const TYPES: Record<FieldType, string> = {
  string: 'LONGTEXT',
  integer: 'BIGINT',
  decimal: 'DECIMAL(65,30)',
  boolean: 'BOOLEAN',
  timestamp: 'DATETIME(6)',
  date: 'DATE',
  json: 'JSON',
}

/** The texts of a key share the room that an index has. */
function keyTextSql(key: readonly NewColumn[]): string {
  const texts = key.filter(({ type }) => type === 'string').length
  const bytes = KEY_BYTES_MAX - FIXED_BYTES_MAX * (key.length - texts)
  return `VARCHAR(${Math.floor(bytes / CHARACTER_BYTES / texts)})`
}

/** @param isMariadb Asked only once there is a connection. */
export function grammarFor(isMariadb: () => boolean): Grammar {
  // The usual collations ignore letter case, and `utf8mb4_bin` still ignores spaces at the end.
  const exact = (): string => `COLLATE ${isMariadb() ? 'utf8mb4_nopad_bin' : 'utf8mb4_0900_bin'}`
  return {
    columnsMax: 1017,
    addsTogether: true,
    quote,
    literal,
    flawOf(name) {
      if (/[\u{10000}-\u{10ffff}]/u.test(name)) return 'holds a character beyond U+FFFF'
      if (name.length > NAME_LENGTH_MAX) return `is longer than ${NAME_LENGTH_MAX} characters`
      if (/^DB_(?:ROW_ID|TRX_ID|ROLL_PTR)$|^FTS_DOC_ID$/i.test(name)) return 'is that of a system column'
      return /[ \t-\r]$/.test(name) ? 'ends in white space' : undefined
    },
    typeSql: (type, key) => (key && type === 'string' ? `${keyTextSql(key)} ${exact()}` : TYPES[type]),
    createSql: (table, definitions) =>
      `CREATE TABLE ${table} (${definitions}) ENGINE = InnoDB ROW_FORMAT = DYNAMIC ` +
      `CHARACTER SET utf8mb4 ${exact()} COMMENT = '${OWN_COMMENT}'`,
    retypeSql: (table, column, type) => `ALTER TABLE ${table} MODIFY ${column} ${type}`,
    insertNewSql: (table, values) => `INSERT IGNORE INTO ${table} VALUES (${values})`,
  }
}

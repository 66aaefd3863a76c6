import type { SnowflakeSettings } from '../../connections/snowflake/settings.ts'
import type { FieldType } from '../../model/stream.ts'
import { Outage, type Target } from '../destination.ts'

const COLUMN_TYPES: Record<FieldType, string> = {
  string: 'VARCHAR',
  integer: 'NUMBER(38, 0)',
  decimal: 'NUMBER(38, 12)',
  boolean: 'BOOLEAN',
  timestamp: 'TIMESTAMP_TZ(6)',
  date: 'DATE',
  json: 'VARIANT',
}

/** What Snowflake says of a table that is missing, it also says of one that the role may not see. */
export class MissingTable extends Outage {
  constructor(settings: SnowflakeSettings, target: Target, code: string) {
    const table = tableName(settings, target)
    const role = settings.role ? quote(settings.role) : '<the default role of the user>'
    const statements = [
      `CREATE TABLE IF NOT EXISTS ${table} (${columnList(target)}) ENABLE_SCHEMA_EVOLUTION = TRUE ERROR_LOGGING = TRUE;`,
      `GRANT USAGE ON DATABASE ${quote(settings.database)} TO ROLE ${role};`,
      `GRANT USAGE ON SCHEMA ${quote(settings.database, settings.schema)} TO ROLE ${role};`,
      `GRANT INSERT, EVOLVE SCHEMA ON TABLE ${table} TO ROLE ${role};`,
    ]
    super(
      'Schema',
      `Snowflake has no table ${table}, or the role may not write to it (${code}).`,
      ['Run in Snowflake:', ...statements].join('\n  '),
    )
  }
}

export function lossReason(settings: SnowflakeSettings, target: Target, lastError: string): string {
  const table = tableName(settings, target)
  return (
    `Snowflake dropped rows after it had taken them${lastError ? ` (${lastError})` : ''}. Make the columns fit. ` +
    `If the table has ERROR_LOGGING = TRUE, the rows are in SELECT * FROM ERROR_TABLE(${table}).`
  )
}

/** Snowflake adds the columns of other fields as they appear, but a table must begin with one. */
function columnList({ types, variation }: Target): string {
  const columns = [...types].map(([name, type]) => `${quote(name)} ${COLUMN_TYPES[type]}`)
  return columns.join(', ') || `${quote(variation)} ${COLUMN_TYPES.json}`
}

function tableName({ database, schema }: SnowflakeSettings, { table }: Target): string {
  return quote(database, schema, table)
}

/** In upper case, a quoted name is the same as a bare one, but may be a reserved word. */
function quote(...names: string[]): string {
  return names.map((name) => `"${name.toUpperCase().replaceAll('"', '""')}"`).join('.')
}

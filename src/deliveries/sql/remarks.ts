import type { Remark, Target } from '../destination.ts'
import { addColumnSql, type Grammar, nameFlaw } from './grammar.ts'
import type { Layouts } from './layouts.ts'
import { findNamed, hasUniqueKey, type Place, type Table, type UniqueKey } from './table.ts'

/** Leaves room for a suffix within the shortest limit on names, whatever the letters. */
const INDEX_STEM_MAX = 50

export function nameRemarks({ schema, name }: Place, grammar: Grammar): Remark[] {
  return (schema === undefined ? [name] : [schema, name]).flatMap((part) => {
    const flaw = nameFlaw(grammar, part)
    const cause = `the name ${JSON.stringify(part)} ${flaw}.`
    return flaw ? [{ code: 'bad-table-name', cause, fix: 'Choose another `table`.' }] : []
  })
}

/** What stands between the delivery and its table. */
export function tableRemarks(layouts: Layouts, grammar: Grammar): Remark[] {
  const { table, target } = layouts
  const remarks =
    target.method === 'upsert'
      ? [keyRemark(table, target, grammar), variationRemark(layouts, grammar)]
      : table.uniqueKeys.map((key) => repeatRemark(table, key, target))
  return [...remarks, flagRemark(layouts, grammar), transactionsRemark(table, target)].filter(
    (remark) => remark !== undefined,
  )
}

function keyRemark(table: Table, target: Target, grammar: Grammar): Remark | undefined {
  const { key } = target
  if (key.length > 0) return hasUniqueKey(table, key) ? undefined : noUniqueKey(table, key, target, grammar)
  if (table.uniqueKeys.some(({ plain }) => plain)) return undefined
  return {
    code: 'no-unique-key',
    cause: `the table ${table.sql} has no unique key, which an upsert needs.`,
    fix: `Put the columns of the messages' key in this, and run it: ${uniqueIndexSql(table, [], grammar)};`,
  }
}

export function noUniqueKey(table: Table, key: readonly string[], target: Target, grammar: Grammar): Remark {
  const columns = key.map((name) => ({ name, type: target.types.get(name) ?? 'string' }))
  const additions = columns
    .filter(({ name }) => !findNamed(table.columns, name))
    .map(
      ({ name, type }) =>
        `ALTER TABLE ${table.sql} ADD COLUMN ${grammar.quote(name)} ${grammar.typeSql(type, columns)}; `,
    )
  const names = key.map((field) => findNamed(table.columns, field)?.name ?? field)
  return {
    code: 'no-unique-key',
    cause: `the table ${table.sql} has no unique key on exactly (${key.join(', ')}), which an upsert needs.`,
    fix: `Run: ${additions.join('')}${uniqueIndexSql(table, names, grammar)};`,
  }
}

function uniqueIndexSql(table: Table, columns: readonly string[], { quote }: Grammar): string {
  const stem = [table.place.name, ...columns].join('_').replace(/\W/g, '').slice(0, INDEX_STEM_MAX)
  const listed = columns.map(quote).join(', ') || '…'
  return `CREATE UNIQUE INDEX ${quote(`${stem}_upsert`)} ON ${table.sql} (${listed})`
}

function variationRemark({ table, target, variation }: Layouts, grammar: Grammar): Remark | undefined {
  const declared = target.types.get(target.variation)
  if (!variation) {
    if (table.own) return undefined
    const sql = addColumnSql(grammar, table, { name: target.variation, type: declared ?? 'decimal' })
    const ifTime = declared ? '' : ` If the variation is a time, use ${grammar.typeSql('timestamp')}.`
    return {
      code: 'no-variation-column',
      cause: `the table ${table.sql} has no column "${target.variation}", by which an upsert tells the newer row.`,
      fix: `Run: ${sql};${ifTime}`,
    }
  }
  const retype = (type: string): string => {
    const sql = grammar.retypeSql?.(table.sql, grammar.quote(variation.name), type)
    return sql ? `Run: ${sql};` : `Make the table anew, with ${type} for that column.`
  }
  const subject = `the variation column "${variation.name}" of ${table.sql}`
  if (variation.kind === 'text' && (declared === 'integer' || declared === 'decimal')) {
    const cause = `${subject} holds text, in which 10 comes before 9.`
    return { code: 'text-variation', cause, fix: retype(grammar.typeSql(declared)) }
  }
  const coarse = variation.kind === 'timestamp' ? (variation.scale ?? 6) < 6 : variation.kind === 'date'
  if (!coarse || declared === 'date') return undefined
  return {
    code: 'coarse-variation',
    cause: `${subject} does not keep microseconds, so of two changes close in time the later may be ignored.`,
    fix: retype(grammar.typeSql('timestamp')),
    warning: true,
  }
}

function repeatRemark(table: Table, key: UniqueKey, target: Target): Remark | undefined {
  const fields = [...target.key, target.variation, ...target.types.keys()]
  const delivered = fields.map((field) => findNamed(table.columns, field))
  const fillsItself = (name: string): boolean => {
    const column = findNamed(table.columns, name)
    return column?.hasDefault === true && !delivered.includes(column)
  }
  if (key.columns.length > 0 && key.columns.every(fillsItself)) return undefined
  return {
    code: 'unique-key',
    cause: `the table ${table.sql} has the unique key "${key.name}", which may refuse a record's second variation.`,
    fix: `Use \`method: upsert\`, or run: ${key.dropSql};`,
    warning: true,
  }
}

export function addFlagSql({ table, target }: Layouts, grammar: Grammar): string {
  const type = target.types.get(target.deleted) ?? 'boolean'
  return addColumnSql(grammar, table, { name: target.deleted, type })
}

function flagRemark(layouts: Layouts, grammar: Grammar): Remark | undefined {
  const { table, target, flag } = layouts
  if (flag || table.own || target.onDelete === 'delete') return undefined
  return {
    code: 'no-deleted-column',
    cause: `the table ${table.sql} has no column "${target.deleted}", so deletes will go to the replay queue.`,
    fix: `Run: ${addFlagSql(layouts, grammar)};`,
    warning: true,
  }
}

function transactionsRemark({ sql, transactionsSql }: Table, { method }: Target): Remark | undefined {
  if (transactionsSql === undefined) return undefined
  const harm = method === 'insert' ? 'rows would be appended twice' : 'a crash of the server may lose rows'
  return {
    code: 'no-transactions',
    cause: `the table ${sql} has no transactions, so ${harm}.`,
    fix: `Run: ${transactionsSql};`,
    warning: method === 'upsert',
  }
}

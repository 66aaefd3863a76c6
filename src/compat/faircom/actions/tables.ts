import { z } from 'zod'
import { isObject } from '../../../model/json.ts'
import { MillraceError } from '../../../model/problem.ts'
import type { Alteration } from '../../../tables/catalog/editor.ts'
import type { Table } from '../../../tables/catalog/table.ts'
import { unknownField } from '../../../tables/catalog/topics.ts'
import type { Engine } from '../../../tables/engine.ts'
import { FIELD_TYPES, type FieldSpec, isSized } from '../../../tables/records/fields.ts'
import { action } from '../action.ts'
import { describeField } from '../format.ts'
import {
  choice,
  databaseName,
  json,
  list,
  listed,
  listingFields,
  PLACE,
  placeFields,
  requireDistinct,
  shape,
} from '../params.ts'
import { describeRetention, retentionFields, retentionOf } from '../retention.ts'
import { describeStep, stepsOf, transformSteps } from '../steps.ts'
import { describeProgress } from './transforms.ts'

const fieldSettings = {
  name: z.string(),
  length: z.int().min(1).optional(),
  scale: z.int().min(0).optional(),
  nullable: z.boolean().optional(),
  indexed: z.boolean().optional(),
}
const newField = z.preprocess(withLengthApart, shape({ ...fieldSettings, type: choice(FIELD_TYPES) }))
const changedField = z.preprocess(
  withLengthApart,
  shape({ ...fieldSettings, type: choice(FIELD_TYPES).optional() }),
)

const tableFields = {
  ...placeFields,
  ...retentionFields,
  tableName: z.string(),
  transformSteps,
  logTransformOverwrites: z.boolean().optional(),
  metadata: json.optional(),
}

const createIntegrationTable = action(
  { ...tableFields, fields: list(newField).default([]) },
  async (params, { engine }) => {
    const alteration = { ...alterationOf(params), fields: specsOf(params.fields) }
    await engine.file.write(() => engine.editor.create(params.tableName, alteration))
    return {}
  },
)

const alterIntegrationTable = action(
  {
    ...tableFields,
    newTableName: z.string().optional(),
    addFields: list(newField).default([]),
    alterFields: list(changedField).default([]),
    rebuildTable: z.boolean().optional(),
  },
  (params, { engine }) =>
    engine.file.write(() => {
      const table = engine.catalog.get(params.tableName)
      const changed = params.alterFields.map((change) => {
        const field = table.field(change.name)
        if (!field) throw unknownField(table, change.name)
        return { ...field, ...change }
      })
      const fields = specsOf([...params.addFields, ...changed])
      const alteration = { ...alterationOf(params, table), name: params.newTableName, fields }
      return describeTable(engine, engine.editor.alter(table, alteration))
    }),
)

const listIntegrationTables = action(
  { ...placeFields, ...listingFields, databaseNameFilter: z.string().default('') },
  (params, { engine }) => {
    const filter = params.databaseNameFilter
    if (!PLACE.databaseName.startsWith(filter) && !databaseName.safeParse(filter).success) return { data: [] }
    const names = engine.catalog.tables.map(({ name }) => name).sort()
    return { data: listed(names, String, params).map((tableName) => ({ ...PLACE, tableName })) }
  },
)

const describeIntegrationTables = action(
  { ...placeFields, tables: list(shape({ ...placeFields, tableName: z.string() })).optional() },
  ({ tables }, { engine }) => {
    const distinct = new Set(
      tables?.map(({ tableName }) => engine.catalog.get(tableName)) ?? engine.catalog.tables,
    )
    return { data: [...distinct].map((table) => describeTable(engine, table)) }
  },
)

const deleteIntegrationTables = action(
  { ...placeFields, tableNames: list(z.string()) },
  async ({ tableNames }, { engine }) => {
    await engine.file.write(() => {
      const tables = new Set(tableNames.flatMap((name) => engine.catalog.find(name) ?? []))
      for (const table of tables) {
        const [topic] = table.declaration ? [] : engine.catalog.topicsOf(table)
        if (topic !== undefined) throw bound(table, topic)
        // A table may go together with the one whose step fills it.
        engine.editor.amend(table, { steps: [] })
      }
      for (const table of tables) engine.editor.remove(table)
    })
    return {}
  },
)

export const tableActions = {
  createIntegrationTable,
  alterIntegrationTable,
  listIntegrationTables,
  describeIntegrationTables,
  deleteIntegrationTables,
}

function alterationOf(params: z.output<z.ZodObject<typeof tableFields>>, table?: Table): Alteration {
  return {
    steps: stepsOf(params.transformSteps),
    retention: retentionOf(params, table?.retention),
    metadata: params.metadata,
    logsOverwrites: params.logTransformOverwrites,
  }
}

/** A number's length and scale would only round it, and it is kept whole. */
function specsOf(fields: readonly FieldSpec[]): FieldSpec[] {
  requireDistinct(
    fields.map(({ name }) => name),
    'the request',
  )
  return fields.map(({ name, type, length, nullable, indexed }) => {
    return { name, type, length: isSized({ name, type }) ? length : undefined, nullable, indexed }
  })
}

/** FairCom's documentation also writes a type with its length, as `varchar(64)`. */
function withLengthApart(field: unknown): unknown {
  if (!isObject(field) || typeof field.type !== 'string') return field
  const [, type, length] = /^(\w+) ?\((\d{1,10})(?:, ?\d+)?\)$/.exec(field.type) ?? []
  return type === undefined ? field : { ...field, type, length: field.length ?? Number(length) }
}

function describeTable(engine: Engine, table: Table): object {
  const { metadata = {}, logsOverwrites = false } = table.definition
  return {
    ...PLACE,
    tableName: table.name,
    fields: table.fields.map(describeField),
    transformSteps: table.steps.map(describeStep),
    logTransformOverwrites: logsOverwrites,
    ...describeRetention(table.retention),
    metadata,
    topics: engine.catalog.topicsOf(table),
    totalRecordCount: engine.reader.tally(table).records,
    ...describeProgress(engine.jobs.progress(table)),
  }
}

function bound({ name }: Table, topic: string): MillraceError {
  const cause = `table "${name}" takes the topic ${JSON.stringify(topic)}.`
  return new MillraceError('conflict', { code: 'table-in-use', cause, fix: 'Call deleteTopic first.' })
}

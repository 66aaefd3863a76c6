import { z } from 'zod'
import type { Json } from '../../model/json.ts'
import { duration } from '../../model/units.ts'
import { indexesSetting } from '../serving/indexes/declared.ts'
import { type ResultSettings, resultShape, select } from './result-settings.ts'

export const MODES = ['read-delete', 'operation-forwarding', 'key-only', 'patch'] as const
export const SHAPES = ['flat', 'nested'] as const

export const ID_PATTERN = /^[^$\0]{8,16}$/

/** The filter parsers check these, and give better errors than a schema could. */
const filterSetting = z.unknown() as z.ZodType<Json>

const where = filterSetting.optional().meta({
  type: 'object',
  description: 'Keeps only the records that pass this MongoDB-style test of their own fields.',
})

const filter = filterSetting
  .optional()
  .meta({ type: ['object', 'boolean'], description: 'A Farm Data edge filter, read as "local OP foreign".' })

const on = z
  .record(z.string(), z.string())
  .optional()
  .describe("Equalities, as child's field: parent's field. Dotted paths reach inside.")

const through = z
  .strictObject({ from: z.string().describe('The link stream.'), on, where, filter })
  .describe(
    "A link stream to cross without showing it. Its rule leads from the parent, and the join's from it.",
  )

export interface RuleSettings {
  readonly on?: Record<string, string> | undefined
  readonly where?: Json | undefined
  readonly filter?: Json | undefined
}

export interface JoinSettings extends RuleSettings, ResultSettings {
  readonly from?: string | undefined
  readonly through?: (RuleSettings & { readonly from: string }) | undefined
  readonly join?: Record<string, JoinSettings> | undefined
}

const joins: z.ZodType<Record<string, JoinSettings>> = z
  .record(
    z.string(),
    z.strictObject({
      from: z.string().optional().describe("The stream to join. The default is the join's name."),
      on,
      where,
      filter,
      through: through.optional(),
      ...resultShape,
      get join() {
        return joins.optional()
      },
    }),
  )
  .describe('Each join adds a field of its name.')

const edgeIds = z.array(z.string()).default([])

const graph = z.strictObject({
  nodes: z
    .array(
      z.strictObject({
        id: z.string().describe("Names the node's stream, and its field in the document."),
        edges: z
          .strictObject({
            in: edgeIds.describe('The edges that lead to this node.'),
            out: edgeIds.describe('The edges that lead from this node.'),
          })
          .prefault({})
          .describe('The ids of its edges.'),
        where,
        select,
      }),
    )
    .min(1)
    .describe('The streams that are joined.'),
  edges: z
    .array(z.strictObject({ id: z.string().describe('The name by which nodes list this edge.'), filter }))
    .default([])
    .describe('The rules that join the nodes.'),
})

const view = z.strictObject({
  from: z.string().optional().describe('The HEAD stream: each of its records gives one document.'),
  where,
  select,
  join: joins.optional(),
  graph: graph.optional().describe('The Farm Data form, in place of "from" and "join".'),
  to: z.string().optional().describe("The stream to write. The default is the view's name."),
  mode: z.enum(MODES).default('read-delete').describe('What the messages on that stream hold.'),
  shape: z.enum(SHAPES).default('flat').describe('"nested" gives documents as {"value","dependencies"}.'),
  indexes: indexesSetting,
  id: z
    .string()
    .regex(ID_PATTERN, { error: 'expected 8 to 16 characters, without "$"' })
    .optional()
    .describe('With MongoDB, names the collections __sink_<id>_<node>. The default comes from the name.'),
  outsideReaders: z
    .boolean()
    .optional()
    .describe(
      'With MongoDB, keeps the lists and indexes by which other programs read those collections. The default is true with "id" or key-only.',
    ),
  compressionWindow: duration
    .prefault('20ms')
    .describe('With MongoDB, how long a worker gathers updates so as to assemble each document once.'),
})

export const viewsSettings = z
  .record(z.string(), view)
  .prefault({})
  .describe('Joined documents, kept current.')

export type GraphSettings = z.output<typeof graph>
export type ViewSettings = z.output<typeof view>
export type ViewsSettings = z.output<typeof viewsSettings>

import type { ZodType } from 'zod'
import { Declarer, type Zod } from '../runtime/operation.ts'
import { checkIdCursor, cursorField, problemSchema, warningLines } from '../runtime/operation-parts.ts'
import type { Deliveries } from './deliveries.ts'
import { LOAD_STATES, type LoadReport, loadLines } from './loads/report.ts'

const declare = new Declarer<{ readonly deliveries: Deliveries }>()

const load = declare.action({
  summary: "Queue an initial load of a delivery from its stream's history",
  command: { usage: 'load <delivery>', options: ['from', 'to'] },
  route: { method: 'POST', path: '/v1/deliveries/{delivery}/load', query: ['from', 'to'], body: 'input' },
  input: (z) =>
    z.strictObject({
      delivery: z.string().describe('The delivery to load.'),
      from: z.string().optional().describe('Only what arrived at or after this ISO time.'),
      to: z.string().optional().describe('Only what arrived before this ISO time.'),
    }),
  output: (z) => z.intersection(loadSchema(z), z.object({ warnings: z.array(problemSchema(z)) })),
  async run({ deliveries }, { delivery, from, to }) {
    const { load, warnings } = await deliveries.load(delivery, { from, to })
    return { ...load, warnings }
  },
  print: ({ id, delivery }) => [
    `Queued the load ${id} of ${delivery}. \`millrace run\` does it, and \`millrace loads\` shows it.`,
  ],
  remarks: ({ warnings }) => warnings.flatMap(warningLines),
})

const loads = declare.listing({
  summary: 'List the initial loads, with their progress',
  command: { usage: 'loads', options: ['delivery'] },
  route: { method: 'GET', path: '/v1/loads', query: ['delivery', 'cursor'] },
  plural: 'loads',
  none: 'There are no such loads.',
  input: (z) =>
    z.strictObject({
      delivery: z.string().optional().describe('Only those of this delivery.'),
      cursor: cursorField(z),
    }),
  output: loadSchema,
  async page({ deliveries }, { delivery, cursor = '' }, limit) {
    if (delivery !== undefined) deliveries.named(delivery)
    checkIdCursor(cursor, 'the loads')
    const found = await deliveries.page(cursor, limit + 1)
    const [page, more] = [found.slice(0, limit), found.length > limit]
    const items = page
      .filter((each) => (delivery ?? each.delivery) === each.delivery)
      .map((each) => JSON.stringify(each))
    return { items, cursor: more ? (page.at(-1)?.id ?? null) : null, more }
  },
  print: loadLines,
})

const cancelLoad = declare.action({
  summary: 'Cancel an initial load. What it has delivered stays',
  command: { usage: 'loads cancel <id>' },
  route: { method: 'POST', path: '/v1/loads/{id}/cancel' },
  input: (z) => z.strictObject({ id: z.string().describe('The id of the load.') }),
  output: loadSchema,
  run: ({ deliveries }, { id }) => deliveries.cancel(id),
  print: loadLines,
})

export const deliveryOperations = { load, loads, cancelLoad }

function loadSchema(z: Zod): ZodType<LoadReport> {
  const time = z.string().meta({ format: 'date-time' })
  return z.object({
    id: z.string(),
    delivery: z.string(),
    state: z.enum(LOAD_STATES),
    requested: time,
    from: time.optional(),
    to: time.optional(),
    progress: z.number().describe("How much of the stream's history it has read, from 0 to 1."),
    counts: z.object({
      processed: z.int(),
      delivered: z.int(),
      excluded: z.int(),
      errors: z.int(),
      filtered: z.int(),
    }),
  })
}

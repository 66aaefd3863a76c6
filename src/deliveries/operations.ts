import type { ZodInt, ZodObject, ZodType } from 'zod'
import { Declarer, type Zod } from '../runtime/operation.ts'
import {
  checkIdCursor,
  cursorField,
  filteredPage,
  problemSchema,
  warningLines,
} from '../runtime/operation-parts.ts'
import type { CountName } from './counts.ts'
import type { Deliveries } from './deliveries.ts'
import { LOAD_STATES, type LoadReport, loadLines } from './loads/report.ts'
import { RANGES, type Timeline, timelineLines } from './timeline/report.ts'

const declare = new Declarer<{ readonly deliveries: Deliveries }>()

/** How many loads a page looks at to find those of one delivery. */
const FILTERED_SPAN = 200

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
  command: { usage: 'loads', options: ['delivery', 'newest'] },
  route: { method: 'GET', path: '/v1/loads', query: ['delivery', 'newest', 'cursor'] },
  plural: 'loads',
  none: 'There are no such loads.',
  input: (z) =>
    z.strictObject({
      delivery: z.string().optional().describe('Only those of this delivery.'),
      newest: z.boolean().optional().describe('Begin with the newest, and go back.'),
      cursor: cursorField(z),
    }),
  output: loadSchema,
  async page({ deliveries }, { delivery, newest, cursor = '' }, limit) {
    if (delivery !== undefined) deliveries.named(delivery)
    checkIdCursor(cursor, 'the loads')
    const span = delivery === undefined ? limit : Math.max(limit, FILTERED_SPAN)
    const found = await deliveries.page(cursor, span + 1, newest)
    const { items, last } = filteredPage(
      found,
      (each) => (delivery ?? each.delivery) === each.delivery,
      span,
      limit,
    )
    return {
      items: items.map((each) => JSON.stringify(each)),
      cursor: last?.id ?? null,
      more: last !== undefined,
    }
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

const deliveryCounts = declare.action({
  summary: "Show a delivery's counts over time",
  command: { usage: 'deliveries counts <delivery>', options: ['range'], family: 'Look into a delivery' },
  route: { method: 'GET', path: '/v1/deliveries/{delivery}/counts', query: ['range'] },
  input: (z) =>
    z.strictObject({
      delivery: z.string().describe('The delivery.'),
      range: z.enum(RANGES).optional().describe('How far back to go. Without it, 1h.'),
    }),
  output: (z): ZodType<Timeline> =>
    z.object({
      delivery: z.string(),
      range: z.enum(RANGES),
      stepMs: z.int(),
      points: z
        .array(
          z.object({
            time: z.string().meta({ format: 'date-time' }).describe('When its step begins.'),
            live: countsSchema(z).extend({ replayed: z.int() }),
            loads: countsSchema(z),
          }),
        )
        .describe('One for each step, the oldest first. The last is still under way.'),
    }),
  run: ({ deliveries }, { delivery, range = '1h' }) => deliveries.timeline(delivery, range),
  print: timelineLines,
})

export const deliveryOperations = { load, loads, cancelLoad, deliveryCounts }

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
    counts: countsSchema(z),
  })
}

function countsSchema(z: Zod): ZodObject<Record<CountName, ZodInt>> {
  return z.object({
    processed: z.int(),
    delivered: z.int(),
    excluded: z.int(),
    errors: z.int(),
    filtered: z.int(),
  })
}

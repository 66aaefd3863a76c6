import { Declarer } from '../runtime/operation.ts'
import { counted, problemSchema, warningLines } from '../runtime/operation-parts.ts'
import type { Processors } from './processors.ts'

const declare = new Declarer<{ readonly processors: Processors }>()

const rewind = declare.action({
  summary: 'Have a processor read its stream again from the start',
  command: { usage: 'rewind <processor>', options: ['reset'] },
  route: { method: 'POST', path: '/v1/processors/{processor}/rewind', query: ['reset'] },
  input: (z) =>
    z.strictObject({
      processor: z.string().describe('The processor to rewind.'),
      reset: z.boolean().optional().describe('Empty its durable caches first.'),
    }),
  output: (z) =>
    z.object({
      processor: z.string(),
      unqueued: z.int().describe('Entries that left the replay queue, as their messages are read again.'),
      warnings: z.array(problemSchema(z)),
    }),
  run: async ({ processors }, { processor, reset = false }) => ({
    processor,
    ...(await processors.rewind(processor, reset)),
  }),
  print: ({ processor, unqueued }) => [
    `Rewound ${processor}.${unqueued > 0 ? ` It tries ${counted(unqueued, 'message')} of the replay queue again on its way.` : ''}`,
  ],
  remarks: ({ warnings }) => warnings.flatMap(warningLines),
})

export const processorOperations = { rewind }

import { Declarer } from '../runtime/operation.ts'
import type { Sources } from './sources.ts'

const declare = new Declarer<{ readonly sources: Sources }>()

const snapshot = declare.action({
  summary: 'Read a source again, or some of its tables, while its changes keep flowing',
  command: { usage: 'snapshot <source> [tables...]' },
  route: { method: 'POST', path: '/v1/sources/{source}/snapshot', body: 'input' },
  input: (z) =>
    z.strictObject({
      source: z.string().describe('The source to read.'),
      tables: z.array(z.string()).optional().describe('Only these tables or collections.'),
    }),
  output: (z) => z.object({ source: z.string(), tables: z.array(z.string()).describe('Empty for all.') }),
  run: async ({ sources }, { source, tables = [] }) => ({
    source,
    tables: await sources.snapshot(source, tables),
  }),
  print: ({ source, tables }) => [
    `Queued a snapshot of ${tables.length > 0 ? `${tables.join(', ')} in ` : ''}${source}. \`millrace run\` takes it, and \`millrace status\` shows it.`,
  ],
})

const detach = declare.action({
  summary: 'Pause a source and drop its replication slot, before it is removed from the project',
  command: { usage: 'detach <source>' },
  route: { method: 'POST', path: '/v1/sources/{source}/detach' },
  input: (z) => z.strictObject({ source: z.string().describe('The source to detach.') }),
  output: (z) =>
    z.object({ source: z.string(), removed: z.array(z.string()).describe('What it had on its server.') }),
  run: async ({ sources }, { source }) => ({ source, removed: await sources.detach(source) }),
  print: ({ source, removed }) => [
    ...(removed.length > 0
      ? removed.map((what) => `Removed ${what}.`)
      : [`${source} has nothing on its server.`]),
    `Paused ${source}. Remove it from the project file, or begin again with \`millrace resume ${source}\`.`,
  ],
})

export const sourceOperations = { snapshot, detach }

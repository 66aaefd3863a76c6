import { Declarer, type Page } from '../../runtime/operation.ts'
import { counted, cursorField } from '../../runtime/operation-parts.ts'
import type { Tables } from '../tables.ts'

const declare = new Declarer<{ readonly tables: Tables }>()

const topics = declare.listing({
  summary: 'List the MQTT topics that have records or a retained message',
  command: { usage: 'topics', options: ['filter'] },
  route: { method: 'GET', path: '/v1/mqtt/topics', query: ['filter', 'cursor'] },
  plural: 'topics',
  input: (z) =>
    z.strictObject({
      filter: z.string().optional().describe('Only those that match, as in plant/+/temp.'),
      cursor: cursorField(z),
    }),
  output: (z) =>
    z.object({
      topic: z.string(),
      tables: z.array(z.string()).describe('Those that hold its records.'),
      latestAt: z.string().nullable().describe('When its newest record came.'),
      retained: z.boolean().describe('Whether it has a retained message.'),
    }),
  page: ({ tables }, input, limit) =>
    ifUsed(tables, async () =>
      (await import('./listings/topics.ts')).topicsPage(await tables.engine(), input, limit),
    ),
  print: ({ topic, tables, latestAt, retained }) => [
    line(topic, [
      tables.length > 0 && `in ${tables.join(' and ')}`,
      latestAt && `latest ${latestAt}`,
      retained && 'retained',
    ]),
  ],
  none: 'There are no topics.',
})

const clients = declare.listing({
  summary: "List the MQTT broker's clients",
  command: { usage: 'clients', options: ['connected'] },
  route: { method: 'GET', path: '/v1/mqtt/clients', query: ['connected', 'cursor'] },
  plural: 'clients',
  input: (z) =>
    z.strictObject({
      connected: z.boolean().optional().describe('Only those that are connected.'),
      cursor: cursorField(z),
    }),
  output: (z) =>
    z.object({
      id: z.string(),
      user: z.string().nullable(),
      address: z.string().nullable(),
      protocol: z.string().nullable().describe('3.1, 3.1.1 or 5.0.'),
      connected: z.boolean(),
      connectedAt: z.string().nullable(),
      disconnectedAt: z.string().nullable(),
      persistent: z.boolean().describe('Whether its session outlasts a connection.'),
      subscriptions: z.array(z.string()),
      waiting: z.int().describe('The messages that wait in a persistent session, counted up to 100,000.'),
    }),
  page: ({ tables }, input, limit) =>
    ifUsed(tables, async () => (await import('./listings/clients.ts')).clientsPage(tables, input, limit)),
  print: ({ id, user, address, protocol, connected, connectedAt, disconnectedAt, ...session }) => [
    line(id, [
      connected ? `connected since ${connectedAt}` : disconnectedAt && `away since ${disconnectedAt}`,
      address && `from ${address}`,
      user && `user ${user}`,
      protocol && `MQTT ${protocol}`,
      session.subscriptions.length > 0 && counted(session.subscriptions.length, 'subscription'),
      session.persistent && `${counted(session.waiting, 'message')} waiting`,
    ]),
  ],
  none: 'There are no clients.',
})

export const mqttOperations = { topics, clients }

async function ifUsed(tables: Tables, page: () => Promise<Page>): Promise<Page> {
  if (await tables.areNone()) return { items: [], cursor: null, more: false }
  return page()
}

function line(name: string, facts: readonly (string | false | null)[]): string {
  return `${name}  ${facts.filter(Boolean).join(', ')}`.trimEnd()
}

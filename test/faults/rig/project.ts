import { HOST } from '../../../scripts/services/ports.js'

export type SetUp = 'embedded' | 'kafka'

export interface Addresses {
  readonly postgresUrl: string
  readonly brokerPort: number
  /** The ports of the links, by which alone Millrace reaches its servers. */
  readonly ports: Readonly<Record<string, number>>
}

export const PRICE_SCRIPT = `
export default ({ key, payload }) => {
  if (!payload?.after) return [{ key, payload }]
  const { total, ...rest } = payload.after
  return [{ key, payload: { op: payload.op, after: { ...rest, cents: Math.round(total * 100) } } }]
}
`

/** The settings of `millrace.yaml`. Without a `retention`, each stream and table keeps what it does by default. */
export function projectOf(
  setUp: SetUp,
  { postgresUrl, brokerPort, ports }: Addresses,
  retention?: string,
): object {
  const postgres = (port: number): object => ({
    type: 'postgres',
    url: Object.assign(new URL(postgresUrl), { port }).href,
  })
  const delivery = (from: string, method: string, rest: object = {}): object => ({
    ...{ from, method, connection: 'warehouse', table: `warehouse.${from}`, timeout: '10s' },
    ...rest,
  })
  const email = (name: string, inDoubt: string): object => ({
    ...{ connection: 'mail', from: 'shop@example.com', to: '{{ email }}' },
    ...{ subject: `${name} {{ entry.promotion }}`, text: 'Hello, {{ name }}', inDoubt },
  })
  return {
    ...(setUp === 'kafka' && {
      log: { type: 'kafka', brokers: [`${HOST}:${ports.kafka}`], partitions: 2, sessionTimeout: '3s' },
      store: { type: 'mongodb', url: `mongodb://${HOST}:${ports.mongodb}/faults?directConnection=true` },
    }),
    connections: {
      shop: postgres(ports.source),
      warehouse: postgres(ports.warehouse),
      mail: { type: 'smtp', url: `smtp://${HOST}:${ports.mail}`, timeout: '10s', concurrency: 16 },
    },
    streams: {
      priced: { key: 'id', fields: { id: 'integer', serial: 'integer' }, retention },
      ...(retention &&
        Object.fromEntries(
          ['customers', 'orders', 'documents', 'readings'].map((name) => [name, { retention }]),
        )),
    },
    sources: { shop: { type: 'postgres', connection: 'shop', tables: ['customers', 'orders'] } },
    processors: { price: { from: 'orders', to: 'priced', script: './price.js' } },
    views: {
      documents: {
        from: 'customers',
        join: { orders: { from: 'priced', on: { customer: 'id' }, where: { status: { $ne: 'cancelled' } } } },
      },
    },
    deliveries: {
      'copy-documents': delivery('documents', 'upsert'),
      'append-orders': delivery('priced', 'insert', { columns: { serial: 'serial' } }),
      'append-readings': delivery('readings', 'insert', { columns: { count: 'source_payload' } }),
    },
    journeyEngine: { retention },
    journeys: {
      welcome: {
        entry: [{ stream: 'documents', where: { tier: 'gold' } }],
        audience: { id: 'email', reentry: 'always' },
        steps: {
          hello: { email: email('hello', 'resend'), next: 'wait' },
          wait: { delay: '1s', next: 'offer' },
          offer: { email: email('offer', 'skip') },
        },
      },
    },
    mqtt: { port: brokerPort },
    tables: { sensors: { topics: ['plant/{sensor}'], to: 'readings', key: 'sensor', retention } },
  }
}

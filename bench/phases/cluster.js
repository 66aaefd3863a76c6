import { rateIn } from '../figures.js'
import { measureOnServers } from './on-servers.js'

const TIMES_THE_BASELINE = 2

/** @type {import('../main.js').Phase} */
export const cluster = {
  summary: 'the live changes, on Kafka with MongoDB',
  async measure(bench) {
    const atLeast = rateIn(await bench.figuresOf('lookup')) * TIMES_THE_BASELINE
    const store = { type: 'mongodb', url: (await bench.servers()).env.MONGODB_URL, database: 'cluster' }
    return measureOnServers(bench, { name: 'cluster', store, servers: ['kafka', 'mongodb'], atLeast })
  },
}

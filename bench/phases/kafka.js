import { rateIn } from '../figures.js'
import { measureOnServers } from './on-servers.js'

const SHARE_OF_EMBEDDED = 1 / 2

/** @type {import('../main.js').Phase} */
export const kafka = {
  summary: 'the live changes, on Kafka with the embedded store',
  async measure(bench) {
    const atLeast = rateIn(await bench.figuresOf('live')) * SHARE_OF_EMBEDDED
    return measureOnServers(bench, { name: 'kafka', servers: ['kafka'], atLeast })
  },
}

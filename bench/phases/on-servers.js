import { figure } from '../figures.js'
import { countEvents } from '../shop/workload.js'
import { countCpu } from '../tools/server-cpu.js'
import { timed } from '../tools/timing.js'
import { postChanges } from './live.js'

const TITLES = { kafka: 'Kafka', mongodb: 'MongoDB' }

/**
 * The snapshot and then the live changes, for a project on servers.
 * @param {import('../main.js').Bench} bench
 * @param {{ name: string, store?: object, servers: string[], atLeast: number }} plan
 */
export async function measureOnServers(
  { newProject, workload, servers: start },
  { name, store, servers, atLeast },
) {
  const running = await start()
  const log = { type: 'kafka', brokers: running.env.KAFKA_BROKERS, topicPrefix: `${name}.` }
  const project = newProject(name, { log, store })
  const loadMs = await timed(() => project.prepare([workload.snapshot]))
  const counters = servers.map((server) => countCpu(running, server))
  const { events, ms, usage } = await postChanges(project, workload.changes, name)
  const perEvent = (who, seconds) => figure(`CPU of ${who}`, (seconds * 1e6) / events, 'µs an event')
  return [
    figure('rate', (events / ms) * 1000, 'events/s', { atLeast }),
    perEvent('Millrace', usage.cpuSeconds),
    ...servers.map((server, index) => perEvent(TITLES[server], counters[index]())),
    figure('peak memory', usage.peakBytes / 1e6, 'MB'),
    figure('snapshot', ((await countEvents(workload.snapshot)) / loadMs) * 1000, 'events/s'),
    figure('checked', await project.check(), 'documents'),
  ]
}

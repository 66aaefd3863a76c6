/** @import { Bench } from '../main.js' */
/** @import { Flood } from '../mqtt/loads.js' */
import { figure } from '../figures.js'
import { allForwarded } from '../mqtt/project.js'
import { PUBLISHERS, totalOf } from '../mqtt/readings.js'
import { isolated } from '../tools/isolated.js'
import { percentile, timed } from '../tools/timing.js'

const LOADS = import.meta.resolve('../mqtt/loads.js')
const ROUNDS = 5
/** How many messages each publisher has in flight. Mosquitto's clients allow 20. */
const WINDOWS = [1, 20]
const PERCENT_OF_MOSQUITTO = 50
const MESSAGES_PER_SECOND = 1000
const IDLE_CONNECTIONS = 10_000
const IDLE_TARGET_MB = 300

/** @type {import('../main.js').Phase} */
export const mqtt = {
  summary: `QoS 1 from ${PUBLISHERS} publishers, to Millrace and to a Mosquitto that keeps nothing; medians of ${ROUNDS} rounds in turn`,
  async measure(bench) {
    const figures = []
    for (const window of WINDOWS) figures.push(...(await rateFigures(bench, window)))
    return [...figures, ...(await latencyFigures(bench)), ...(await idleFigures(bench))]
  },
}

/**
 * Mosquitto runs with and without `set_tcp_nodelay`, and the faster counts.
 * @param {Bench} bench
 * @param {number} window
 */
async function rateFigures(bench, window) {
  const plan = { window, ...timesOf(bench, 2000, 4000) }
  const flood = (broker) => isolated(LOADS, 'flood', broker, plan)
  const rounds = await inTurn({
    noDelay: () => bench.withMosquitto({ noDelay: true }, flood),
    shared: () => store(bench, 'shared', `mqtt-${window}`, flood),
    delay: () => bench.withMosquitto({ noDelay: false }, flood),
    separate: () => store(bench, 'separate', `mqtt-${window}-separate`, flood),
    forwarded: () =>
      store(bench, 'forwarded', `mqtt-${window}-forwarded`, async (broker, client) => ({
        ...(await flood(broker)),
        catchUpMs: await timed(() => allForwarded(client)),
      })),
  })
  const { noDelay, delay, shared, separate, forwarded } = rounds
  const mosquitto = median(noDelay, 'rate') > median(delay, 'rate') ? noDelay : delay
  const share = (median(shared, 'rate') / median(mosquitto, 'rate')) * 100
  return [
    figure(`${window} in flight: share`, share, '%', { atLeast: PERCENT_OF_MOSQUITTO }),
    ...floodFigures('Millrace', shared),
    ...floodFigures('Mosquitto', mosquitto),
    figure('a table for each topic', median(separate, 'rate'), 'messages/s'),
    figure('a table with `to`', median(forwarded, 'rate'), 'messages/s'),
    figure('  all forwarded after', median(forwarded, 'catchUpMs'), 'ms'),
    figure('checked', totalOf([shared, separate, forwarded].flat().map(({ checked }) => checked)), 'records'),
  ]
}

/**
 * The process that is nearer to a whole core sets the pace. If neither is near, the disk does.
 * @param {string} name
 * @param {readonly Flood[]} rounds
 */
function floodFigures(name, rounds) {
  const rates = rounds.map(({ rate }) => rate)
  return [
    figure(name, percentile(rates, 50), 'messages/s'),
    figure('  slowest round', Math.min(...rates), 'messages/s'),
    figure('  fastest round', Math.max(...rates), 'messages/s'),
    figure('  its CPU', median(rounds, 'brokerCpu'), '% of a core'),
    figure("  the generator's CPU", median(rounds, 'generatorCpu'), '% of a core'),
  ]
}

/** @param {Bench} bench */
async function latencyFigures(bench) {
  const plan = { perSecond: MESSAGES_PER_SECOND, ...timesOf(bench, 5000, 10_000) }
  const trickle = (broker) => isolated(LOADS, 'trickle', broker, plan)
  const results = {
    Millrace: await store(bench, 'shared', 'mqtt-latency', trickle),
    Mosquitto: await bench.withMosquitto({ noDelay: true }, trickle),
  }
  return Object.entries(results).flatMap(([name, { latenciesMs }]) =>
    [50, 99].map((percent) => figure(`${name}, latency p${percent}`, percentile(latenciesMs, percent), 'ms')),
  )
}

/** @param {Bench} bench */
async function idleFigures({ newBroker, scale }) {
  const part = Math.min(scale, 1)
  const plan = { connections: Math.ceil(IDLE_CONNECTIONS * part), idleMs: 5000 * part }
  const { result, usage } = await newBroker('mqtt-idle', 'shared').brokering('mqtt-idle', (broker) =>
    isolated(LOADS, 'idle', broker, plan),
  )
  return [
    figure('idle', plan.connections, 'connections'),
    figure('  resident memory', result.idleBytes / 1e6, 'MB', { under: IDLE_TARGET_MB }),
    figure('  without them', result.emptyBytes / 1e6, 'MB'),
    figure('  at its peak', usage.peakBytes / 1e6, 'MB'),
  ]
}

/**
 * Puts a load on a new project, and checks what that has stored.
 * @template {{ acknowledged: number[] }} T
 * @param {Bench} bench
 * @param {import('../mqtt/project.js').Layout} layout
 * @param {string} name
 * @param {(broker: import('../mqtt/loads.js').Broker, client: import('../tools/http-client.js').HttpClient) => Promise<T>} load
 */
async function store({ newBroker }, layout, name, load) {
  const project = newBroker(name, layout)
  const { result } = await project.brokering(name, load)
  return { ...result, checked: await project.checkAndRemove(result.acknowledged) }
}

/**
 * @template T
 * @param {Record<string, () => Promise<T>>} contenders
 * @returns {Promise<Record<string, T[]>>}
 */
async function inTurn(contenders) {
  const results = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]))
  for (let round = 0; round < ROUNDS; round++)
    for (const [name, run] of Object.entries(contenders)) results[name].push(await run())
  return results
}

/**
 * @param {Bench} bench
 * @param {number} warmUpMs
 * @param {number} measuredMs
 */
function timesOf({ scale }, warmUpMs, measuredMs) {
  return { warmUpMs: warmUpMs * scale, measuredMs: measuredMs * scale }
}

/**
 * @param {readonly Record<string, number>[]} rounds
 * @param {string} name
 */
function median(rounds, name) {
  const values = rounds.map((round) => round[name])
  return percentile(values, 50)
}

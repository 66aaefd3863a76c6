// The loads, the same for either broker. Each is for a process of its own: see `isolated`.

import { setTimeout as sleep } from 'node:timers/promises'
import { residentBytes } from '../tools/memory.js'
import { cpuSecondsOf } from '../tools/server-cpu.js'
import { waitFor } from '../tools/timing.js'
import { Publisher } from './publisher.js'
import { ALL_TOPICS, compareReadings, PUBLISHERS, topicOf, totalOf } from './readings.js'
import { Client, PINGREQ, PINGRESP, pubackPacket } from './wire.js'

/** Below a broker's usual listen backlog. */
const CONNECTING_MAX = 100

/**
 * @typedef {{ port: number, pid: number }} Broker
 * @typedef {{ warmUpMs: number, measuredMs: number }} Times
 *
 * @typedef {object} Flood
 * @property {number} rate Acknowledgements a second.
 * @property {number} brokerCpu In percent of one core.
 * @property {number} generatorCpu
 * @property {number[]} acknowledged For each publisher, from start to end.
 */

/**
 * Every publisher keeps its window full.
 * @param {Broker} broker
 * @param {Times & { window: number }} plan
 * @returns {Promise<Flood>}
 */
export async function flood({ port, pid }, { window, warmUpMs, measuredMs }) {
  const publishers = await Publisher.connectAll(port)
  const look = () => ({
    seconds: performance.now() / 1000,
    messages: totalOf(publishers.map(({ acknowledged }) => acknowledged)),
    broker: cpuSecondsOf(pid),
    generator: cpuSecondsOf(process.pid),
  })
  for (const publisher of publishers) publisher.keepInFlight(window)
  const before = await sleep(warmUpMs).then(look)
  const after = await sleep(measuredMs).then(look)
  for (const publisher of publishers) publisher.keepInFlight(0)
  const perSecond = (name) => (after[name] - before[name]) / (after.seconds - before.seconds)
  return {
    rate: perSecond('messages'),
    brokerCpu: perSecond('broker') * 100,
    generatorCpu: perSecond('generator') * 100,
    acknowledged: await finish(publishers),
  }
}

/**
 * The publishers take turns on a fixed schedule, and wait for nothing. One subscriber takes all their readings.
 * @param {Broker} broker
 * @param {Times & { perSecond: number }} plan
 * @returns {Promise<{ latenciesMs: number[], acknowledged: number[] }>}
 */
export async function trickle({ port }, { perSecond, warmUpMs, measuredMs }) {
  const publishers = await Publisher.connectAll(port)
  const { subscriber, received } = await subscribeToAll(port)
  const sentMs = new Map(publishers.map((_, at) => [topicOf(at), []]))
  const count = Math.ceil(((warmUpMs + measuredMs) * perSecond) / 1000)
  const start = performance.now()
  for (let index = 0; index < count; index++) {
    while (performance.now() < start + (index * 1000) / perSecond) await sleep(1)
    sentMs.get(topicOf(index % PUBLISHERS)).push(performance.now())
    publishers[index % PUBLISHERS].publish(1)
  }
  await waitFor('the subscriber to get every reading', () => received.length >= count)
  const acknowledged = await finish(publishers)
  subscriber.close()
  await compareReadings(received, acknowledged)
  const latenciesMs = received.map(({ topic, atMs }) => atMs - sentMs.get(topic).shift())
  return { latenciesMs: latenciesMs.slice(Math.floor((warmUpMs * perSecond) / 1000)), acknowledged }
}

/**
 * Devices connect, subscribe to a topic each, and fall silent. At the end, each must answer a ping.
 * @param {Broker} broker
 * @param {{ connections: number, idleMs: number }} plan
 * @returns {Promise<{ emptyBytes: number, idleBytes: number }>} The broker's resident memory without and with them.
 */
export async function idle({ port, pid }, { connections, idleMs }) {
  const emptyBytes = residentBytes(pid)
  const clients = []
  let next = 0
  const connectInTurn = async () => {
    while (next < connections) {
      const clientId = `device-${next++}`
      const client = await Client.connect(port, clientId)
      await client.subscribe(`devices/${clientId}/commands`)
      clients.push(client)
    }
  }
  await Promise.all(Array.from({ length: CONNECTING_MAX }, connectInTurn))
  await sleep(idleMs)
  const idleBytes = residentBytes(pid)
  await Promise.all(clients.map((client) => client.ask(PINGREQ, PINGRESP)))
  for (const client of clients) client.close()
  return { emptyBytes, idleBytes }
}

/** @param {number} port */
async function subscribeToAll(port) {
  const subscriber = await Client.connect(port, 'dashboard')
  await subscriber.subscribe(ALL_TOPICS)
  const received = []
  subscriber.onPacket = (_type, bytes, start, end) => {
    const atMs = performance.now()
    const packetIdAt = start + 2 + bytes.readUInt16BE(start)
    const topic = bytes.toString('utf8', start + 2, packetIdAt)
    received.push({ topic, payload: bytes.toString('utf8', packetIdAt + 2, end), atMs })
    subscriber.send(pubackPacket(bytes.readUInt16BE(packetIdAt)))
  }
  return { subscriber, received }
}

/** @param {readonly Publisher[]} publishers */
async function finish(publishers) {
  await waitFor('the last acknowledgements', () => publishers.every(({ isSettled }) => isSettled))
  for (const publisher of publishers) publisher.close()
  return publishers.map(({ acknowledged }) => acknowledged)
}

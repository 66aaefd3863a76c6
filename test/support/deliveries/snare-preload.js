// For `node --import`: the worker's side of snare.ts.

import { setTimeout as sleep } from 'node:timers/promises'
import { isMainThread } from 'node:worker_threads'
import { block, hold, readSnare } from '../snare/worker.js'

/** By the text of a snare, the writes that it has let pass. */
const passed = new Map()

// `run` works on a thread of its own.
if (!isMainThread) {
  const { systemOf } = await import('../../../dist/internals.js')
  for (const type of ['postgres', 'mysql', 'sqlite', 'mongodb', 'snowflake'])
    snareAllOf(systemOf({ settings: { type } }))
}

function snareAllOf(system) {
  const { load } = system
  system.load = async () => {
    const { openDestination } = await load()
    return { openDestination: (connection, target) => snared(openDestination(connection, target), target) }
  }
}

function snared(destination, { table }) {
  const write = destination.write.bind(destination)
  destination.write = async (parcel) => {
    const file = `${table}.${laneOf(parcel)}.snare`
    const moment = momentDue(file)
    if (moment === 'before') await hold(file)
    const writing = write(parcel)
    if (moment === 'after') await writing.then(() => hold(file))
    if (typeof moment === 'number') await Promise.race([writing, sleep(moment)]).then(() => block(file))
    return writing
  }
  return destination
}

/** A load's rows have one more part in their ids. The replay of an upsert looks live. */
function laneOf({ rows: [{ id }], advance }) {
  if (advance?.track.endsWith('.replay')) return 'replay'
  return id.split('-').length > 3 ? 'load' : 'live'
}

function momentDue(file) {
  const text = readSnare(file)
  if (!text) return undefined
  const { moment, writes, pid = process.pid } = JSON.parse(text)
  const count = passed.get(text) ?? 0
  passed.set(text, count + 1)
  return pid === process.pid && count >= writes ? moment : undefined
}

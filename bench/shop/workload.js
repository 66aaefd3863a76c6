// A workload is a folder with two parts, `snapshot` and `changes`.
// Each part is a folder with one file a stream, and each line of a file is a {"key","payload"} message.

/** @import { ShopEvent, Stream } from './tables.js' */
import { appendFileSync, createReadStream, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { Generator } from './generator.js'
import { Random } from './random.js'
import { STREAMS, Tables } from './tables.js'

const CHANGES_AT_SCALE_1 = 200_000
const LINES_PER_WRITE = 10_000

/**
 * @param {string} part
 * @param {Stream} stream
 */
export function fileOf(part, stream) {
  return join(part, `${stream}.ndjson`)
}

/** @param {string} file */
export function linesOf(file) {
  return createInterface({ input: createReadStream(file), crlfDelay: Number.POSITIVE_INFINITY })
}

/**
 * @param {string} folder
 * @param {{ scale: number, seed: number, changes?: number }} size
 */
export function writeWorkload(folder, { scale, seed, changes = Math.ceil(CHANGES_AT_SCALE_1 * scale) }) {
  const generator = new Generator(new Tables(), new Random(seed))
  writePart(join(folder, 'snapshot'), generator.snapshot(scale))
  writePart(join(folder, 'changes'), generator.changes(changes))
}

/**
 * @param {string} part
 * @param {Iterable<ShopEvent>} events
 */
export function writePart(part, events) {
  mkdirSync(part, { recursive: true })
  const unwritten = Object.fromEntries(STREAMS.map((stream) => [stream, []]))
  const flush = (stream) => appendFileSync(fileOf(part, stream), unwritten[stream].splice(0).join(''))
  for (const stream of STREAMS) writeFileSync(fileOf(part, stream), '')
  for (const { stream, message } of events) {
    if (unwritten[stream].push(`${JSON.stringify(message)}\n`) === LINES_PER_WRITE) flush(stream)
  }
  for (const stream of STREAMS) flush(stream)
}

/**
 * A part's events, one stream after the other.
 * @param {string} part
 * @returns {AsyncGenerator<ShopEvent>}
 */
export async function* readPart(part) {
  for (const stream of STREAMS) {
    for await (const line of linesOf(fileOf(part, stream))) yield { stream, message: JSON.parse(line) }
  }
}

/** @param {readonly string[]} parts */
export async function tablesAfter(parts) {
  const tables = new Tables()
  for (const part of parts) for await (const event of readPart(part)) tables.apply(event)
  return tables
}

/** @param {string} part */
export async function countEvents(part) {
  let count = 0
  for (const stream of STREAMS) for await (const _ of linesOf(fileOf(part, stream))) count++
  return count
}

// An update has no document unless its collection keeps post-images. The server's `updateLookup` would turn those off
// for the whole stream, and always reads the present. So documents are looked up here, many at a time, and as they
// were at the update where the server still knows that.

import { groupBy } from '../../model/group-by.ts'
import { type Element, idOf } from './elements.ts'
import type { ChangeEvent } from './events.ts'
import { findAt, findSince } from './find.ts'
import { queryValue } from './ids.ts'
import type { ClusterTime } from './position.ts'
import type { Server } from './server.ts'
import { keyText } from './values.ts'

/** Beyond this, a document that changes all the time skips versions, so that the source keeps up. */
const RUNS_MAX = 32

export interface Completed extends ChangeEvent {
  /** Its document is needed, and no query can name it. */
  readonly isOutOfReach?: boolean
}

/** The events in their order, some at a time. An update that is still without a document has none any more. */
export async function* withDocuments(
  server: Server,
  events: readonly ChangeEvent[],
): AsyncGenerator<Completed[]> {
  for (const run of runsOf(events)) yield* complete(server, run)
}

function needsLookUp({ operation, after, mayBeMove }: ChangeEvent): boolean {
  return mayBeMove || (operation === 'update' && !after)
}

/** Cuts the events where a later transaction changes a document that is to be looked up. */
function runsOf(events: readonly ChangeEvent[]): (readonly ChangeEvent[])[] {
  if (!events.some(needsLookUp)) return [events]
  const runs: ChangeEvent[][] = []
  let run: ChangeEvent[] = []
  const wanted = new Map<string, ClusterTime>()
  for (const event of events) {
    const name = event.id && `${event.collection}\0${keyText(event.id)}`
    const spoils = name ? (wanted.get(name) ?? event.time) < event.time : wanted.size > 0
    if (spoils && runs.length < RUNS_MAX) {
      // A read sees the whole of a transaction, so the cut lies before it.
      const first = run.findIndex(({ time }) => time === event.time)
      const carried = first === -1 ? [] : run.splice(first)
      runs.push(run)
      run = carried
      for (const [other, time] of wanted) if (time < event.time) wanted.delete(other)
    }
    run.push(event)
    if (name && needsLookUp(event)) wanted.set(name, event.time)
  }
  return [...runs, run]
}

/** Halves a run whose documents are too large to hold at once. */
async function* complete(server: Server, run: readonly ChangeEvent[]): AsyncGenerator<Completed[]> {
  const completed = new Map<ChangeEvent, Completed>()
  for (const [collection, events] of groupBy(
    run.filter(needsLookUp),
    (event) => event.collection as string,
  )) {
    const keys = events.map(({ id }) => keyText(id as Element))
    const ids = new Map(events.map(({ id }, at) => [keys[at] as string, queryValue(id as Element)]))
    const documents = await lookUp(server, collection, ids, (run.at(-1) as ChangeEvent).time)
    if (!documents) {
      const half = Math.ceil(run.length / 2)
      completed.clear()
      yield* complete(server, run.slice(0, half))
      yield* complete(server, run.slice(half))
      return
    }
    events.forEach((event, at) => {
      const key = keys[at] as string
      completed.set(event, { ...event, after: documents.get(key), isOutOfReach: ids.get(key) === undefined })
    })
  }
  yield run.map((event) => completed.get(event) ?? event)
}

/** The documents by key, or undefined if they are too large. One that is missing is missing in the present. */
async function lookUp(
  server: Server,
  collection: string,
  ids: ReadonlyMap<string, unknown>,
  time: ClusterTime,
): Promise<Map<string, Element> | undefined> {
  const documents = new Map<string, Element>()
  for (const find of [findAt, findSince]) {
    const $in = [...ids].filter(([key, id]) => id !== undefined && !documents.has(key)).map(([, id]) => id)
    if ($in.length === 0) break
    const found = await find(server, { find: collection, filter: { _id: { $in } }, limit: $in.length }, time)
    if (found?.isCut && ids.size > 1) return undefined
    for (const document of found?.documents ?? []) documents.set(keyText(idOf(document)), document)
  }
  return documents
}

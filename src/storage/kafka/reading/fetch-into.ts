import type { Line } from '../client.ts'
import { errorId, refused } from '../errors.ts'
import { listOffsets } from '../offsets.ts'
import { fetchById, fetchByName } from '../wire/fetch.ts'
import type { Cursor } from './cursor.ts'
import type { Feed } from './cursors.ts'

export interface FetchOptions {
  /** How long the broker may wait for something to give. */
  readonly waitMs: number
  readonly bytesMax: number
  /** Which cursor goes first. Only the first that has anything gets a batch that is larger than the limits. */
  readonly turn: number
  /** Without it, one of the client's shared connections is used. */
  readonly line?: Line | undefined
  readonly onMissed?: ((stream: string) => void) | undefined
}

const PARTITION_BYTES_MAX = 2 ** 20
/** What a cluster tells that does not yet give its topics ids. */
const NO_TOPIC_ID = '00000000-0000-0000-0000-000000000000'

/** Fetches once for a feed's cursors. If one partition fails, the others still get theirs. */
export async function fetchInto({ leader, cursors }: Feed, options: FetchOptions): Promise<void> {
  const { waitMs, bytesMax, turn, line, onMissed } = options
  const { client } = cursors[0].route
  const { versions } = await client.abilities()
  const byId =
    (versions.get(fetchById.key) ?? 0) >= fetchById.version &&
    cursors.every(({ topicId }) => topicId !== NO_TOPIC_ID)
  const first = turn % cursors.length
  const partitions = [...cursors.slice(first), ...cursors.slice(0, first)].map((cursor) => ({
    cursor,
    topic: byId ? cursor.topicId : cursor.route.topic,
    partition: cursor.partition,
    offset: cursor.fetchOffset,
  }))
  const api = byId ? fetchById : fetchByName
  const request = { waitMs, bytesMax, partitionBytesMax: PARTITION_BYTES_MAX, partitions }
  const response = await (line ? line.send(api, request) : client.send(leader, api, request))
  if (response.errorCode !== 0) throw refused(response.errorCode, 'give messages')

  const asked = new Map(partitions.map((entry) => [`${entry.topic}/${entry.partition}`, entry]))
  const astray: Cursor[] = []
  let failure: Error | undefined
  for (const fetched of response.partitions) {
    const entry = asked.get(`${fetched.topic}/${fetched.partition}`)
    // While a partition changes leader, two fetches may ask for the same offset.
    if (!entry || entry.cursor.fetchOffset !== entry.offset) continue
    const { cursor } = entry
    if (fetched.errorCode === 0) cursor.accept(fetched)
    else if (errorId(fetched.errorCode) === 'OFFSET_OUT_OF_RANGE') astray.push(cursor)
    else failure ??= refused(fetched.errorCode, `give the messages of the topic "${cursor.route.topic}"`)
  }
  if (astray.length > 0) {
    const places = astray.map(({ route, partition, fetchOffset }) => ({ ...route, partition, fetchOffset }))
    const starts = await listOffsets(client, leader, places, 'start')
    for (const [index, cursor] of astray.entries()) {
      if (cursor.fetchOffset !== places[index]?.fetchOffset) continue
      cursor.restartAt(starts[index] as number)
      onMissed?.(cursor.route.stream)
    }
  }
  if (failure) throw failure
}

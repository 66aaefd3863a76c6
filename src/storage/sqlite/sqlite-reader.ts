import type { Batch, Log, Position, Reader, ReaderRequest, ReadLimits } from '../log.ts'

/** Calls its listener after commits. Returns a function that ends this. */
export type Watch = (listener: () => void) => () => void

/** Each stream has one partition, so the first shard reads all and the others nothing. */
export async function openSqliteReader(log: Log, watch: Watch, request: ReaderRequest): Promise<Reader> {
  const streams = request.shard.index === 0 ? request.streams : []
  let position: Position = await log.skipDropped(request.from, streams)
  const missed = streams.filter((stream) => log.distance(stream, request.from, position) > 0)
  const unwatch = watch(request.wake)
  return {
    get position(): Position {
      return position
    },
    missed,
    async next(limits: ReadLimits): Promise<Batch | undefined> {
      const batch = await log.read(streams, position, limits)
      if (batch) position = batch.positionAfter(batch.messages.length)
      return batch
    },
    close: async () => unwatch(),
  }
}

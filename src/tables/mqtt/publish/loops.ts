import type { Stage } from '../../../runtime/stage.ts'
import type { Catalog } from '../../catalog/catalog.ts'
import type { Table } from '../../catalog/table.ts'
import { type Publisher, withTargets } from './publisher.ts'

/** The stream, and all whose messages can lead to one in it. */
export function upstreamOf(
  stream: string,
  stages: readonly Stage[],
  publishers: readonly Publisher[],
): Set<string> {
  const links = [...stages, ...publishers.map(({ from, causes }) => ({ reads: [from], writes: causes }))]
  const streams = new Set([stream])
  for (const each of streams)
    for (const { reads, writes } of links)
      if (writes.includes(each)) for (const read of reads) streams.add(read)
  return streams
}

export function feedsAny(table: Table, streams: ReadonlySet<string>, catalog: Catalog): boolean {
  const fed = withTargets([table], (name) => catalog.target(name))
  return fed.some(({ declaration }) => declaration?.to !== undefined && streams.has(declaration.to))
}

// The part of the catalog that outside systems give, such as the keys and types of a database's tables.

import { encode } from '../model/code.ts'
import { MillraceError } from '../model/problem.ts'
import { capturedStream } from '../model/stream.ts'
import type { FoundStream, FoundStreams, Wiring } from '../runtime/feature.ts'
import type { Storage } from '../storage/storage.ts'
import type { Store } from '../storage/store.ts'

const TABLE = { name: 'found-streams' }

/** A source has never been reached, so a delivery would have to guess the types of the columns that it makes. */
export class TypesUnknown extends MillraceError {
  constructor(sources: readonly string[]) {
    super('unavailable', {
      code: 'types-unknown',
      cause: `the first start must reach ${sources.join(' and ')}, as the deliveries need the types of the columns.`,
      fix: 'Start the database, or correct its connection.',
    })
  }
}

/** The wiring with the streams that were found for its stage, but for those that its settings have since given up. */
export function withFound(wiring: Wiring, found: FoundStreams): Wiring {
  const streams = found.get(wiring.name)?.filter((stream) => wiring.claims?.(stream)) ?? []
  const writes = new Map(wiring.writes.map((to) => [to.definition.name, to]))
  for (const { name, key, fields } of streams) {
    const definition = { ...capturedStream(name), key, fields: new Map(fields) }
    writes.set(name, { definition, path: writes.get(name)?.path ?? wiring.path })
  }
  return streams.length === 0 ? wiring : { ...wiring, writes: [...writes.values()] }
}

export async function remember(found: FoundStreams, storage: Storage): Promise<void> {
  if (found.size === 0) return
  const table = await storage.store.table(TABLE)
  const writes = [...found].map(([name, streams]) => ({
    table,
    key: encode(name),
    value: JSON.stringify(streams),
  }))
  await storage.commit({ writes, messages: [] })
}

export async function recall(names: readonly string[], store: Store): Promise<FoundStreams> {
  if (names.length === 0) return new Map()
  const rows = await (await store.table(TABLE)).get(names.map(encode))
  return new Map(
    rows.flatMap((row, at): [string, FoundStream[]][] =>
      row ? [[names[at] as string, JSON.parse(row.value)]] : [],
    ),
  )
}

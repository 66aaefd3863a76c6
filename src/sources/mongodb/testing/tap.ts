// The adapter without the engine above it.

import { expect, onTestFinished } from 'vitest'
import type { Chunk, ChunkRequest, Database, Entry, LogPosition, Subject } from '../../capture/database.ts'
import { openDatabase } from '../database.ts'
import type { MongoSite } from './site.ts'

/** It is closed when the test ends. */
export function open(settings: Partial<MongoSite['settings']> & { url: string }): Database {
  const database = openDatabase(
    { name: 'shop', settings: { type: 'mongodb', ...settings }, folder: '.' },
    { name: 'shop', id: undefined, isShared: false },
  )
  onTestFinished(() => database.close())
  return database
}

/** They take every field but `secret`. */
export async function subjectsOf(database: Database, ...names: string[]): Promise<Subject[]> {
  const tables = await database.describe(names.map((name) => ({ schema: '', name, isAtHand: true })))
  return tables.map((table) => ({ ...table, takes: (field) => field !== 'secret' }))
}

export interface Tap {
  readonly start: LogPosition
  /** What has happened since the last call, without the ends that stand alone. */
  drain(): Promise<Entry[]>
}

export async function tap(database: Database, tables: Subject[], from?: LogPosition): Promise<Tap> {
  let wake = (): void => {}
  const follower = await database.follow({ tables, from, wake: () => wake() })
  let position = follower.start
  return {
    start: follower.start,
    async drain() {
      const target = await database.now()
      const entries: Entry[] = []
      let isInside = false
      for (;;) {
        for (const entry of follower.take()) {
          if (entry.kind === 'begin') expect(isInside).toBe(false)
          if (entry.kind === 'end') position = entry.position
          if (isInside || entry.kind !== 'end') entries.push(entry)
          isInside = entry.kind !== 'end'
        }
        if (!isInside && database.hasReached(position, target)) return entries
        await new Promise<void>((resolve) => {
          wake = resolve
        })
      }
    },
  }
}

/** Such as `c items {"_id":1}`, with the key where there is no record. */
export function told(entries: readonly Entry[]): string[] {
  return entries.map((entry) => {
    if (entry.kind === 'change') return `${entry.op} ${entry.table.name} ${entry.after ?? entry.key}`
    return 'table' in entry ? `${entry.kind} ${entry.table.name}` : entry.kind
  })
}

export function changesIn(entries: readonly Entry[]): (Entry & { kind: 'change' })[] {
  return entries.filter((entry) => entry.kind === 'change')
}

export async function readAll(
  database: Database,
  table: Subject,
  limits: Partial<ChunkRequest> = {},
): Promise<Chunk[]> {
  const chunks: Chunk[] = []
  do {
    const after = chunks.at(-1)?.next
    chunks.push(await database.read(table, { rowsMax: 1000, lengthMax: 2 ** 20, ...limits, after }))
  } while (chunks.at(-1)?.next !== undefined)
  return chunks
}

// The two files point into each other: the store has the id of each table's last forwarded record, and the tables have
// the offset of each stream's last published message. Copies of two moments would skip records one way or the other.

import { rm } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { MillraceError } from '../../model/problem.ts'
import { newerData } from '../../storage/newer-data.ts'
import { STORAGE_FILE } from '../../storage/sqlite/data-folder.ts'
import { retryWhileBusy } from '../../storage/sqlite/database.ts'
import { type Connection, connect, copyDatabase } from '../../storage/sqlite/driver.ts'
import type { FileFormat } from '../../storage/sqlite/schema.ts'
import { TABLES_FILE } from '../../tables/file/name.ts'
import { DATA_FILES, formatOf, hasFile } from './data-files.ts'

/** From its first read, a transaction sees one moment. */
const PIN = 'BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1'
const SQLITE_NOTADB = 26

/** Copies the data files into a folder as they were at one instant, as a crash would leave them. Gives their names. */
export async function snapshot(folder: string, into: string): Promise<string[]> {
  const readers = new Map<string, Connection>()
  try {
    await pinTogether(folder, readers)
    for (const [name, reader] of readers) {
      await copyDatabase(reader, resolve(into, name))
      reader.exec('ROLLBACK')
    }
  } finally {
    for (const reader of readers.values()) reader.close()
  }
  const names: string[] = []
  for (const name of readers.keys()) {
    const { applicationId, version } = await formatOf(join(into, name))
    const known = DATA_FILES.get(name) as FileFormat
    // A later release may keep files that this one would leave out.
    if (applicationId === known.applicationId && version > known.version)
      throw newerData(join(folder, name), version, known.version)
    if (applicationId === known.applicationId) names.push(name)
    // The first use of the tables is setting their file up.
    else if (name === TABLES_FILE && applicationId === 0) await rm(join(into, name))
    else throw foreignData(join(folder, name))
  }
  return names
}

/** The tables' writers wait for two reads, which is less than any commit asks of them. The store's never wait. */
async function pinTogether(folder: string, readers: Map<string, Connection>): Promise<void> {
  const open = (name: string): Connection => {
    const reader = connect(resolve(folder, name), { timeout: 60_000 })
    readers.set(name, reader)
    try {
      reader.exec(PIN)
    } catch (error) {
      throw (error as { errcode?: number }).errcode === SQLITE_NOTADB
        ? foreignData(join(folder, name))
        : error
    }
    return reader
  }
  const store = open(STORAGE_FILE)
  if (!hasFile(folder, TABLES_FILE)) return
  const both = [store, open(TABLES_FILE)]
  const latch = connect(resolve(folder, TABLES_FILE))
  try {
    await retryWhileBusy(() => {
      latch.exec('BEGIN IMMEDIATE')
      for (const reader of both) reader.exec(`ROLLBACK; ${PIN}`)
      latch.exec('ROLLBACK')
    })
  } finally {
    latch.close()
  }
}

function foreignData(place: string): MillraceError {
  const fix = 'Choose another folder with --data.'
  return new MillraceError('failed', {
    code: 'foreign-data',
    place,
    cause: 'this is not Millrace data.',
    fix,
  })
}

import { MillraceError } from '../../model/problem.ts'
import { newerData } from '../newer-data.ts'
import type { Database } from './database.ts'

/** Covers these tables, the layout of blocks, the codes in keys and what the runtime keeps in the store. */
export const FORMAT_VERSION = 1

export interface FileFormat {
  readonly applicationId: number
  readonly version: number
  readonly schema: string
}

const TABLES = `
  -- Offsets count a stream's messages. Retention has dealt with those before "trimmed", and has dropped all
  -- before "dropped". A stream is "shared" once a row of the store has referred to one of its messages.
  CREATE TABLE streams (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, next INTEGER NOT NULL,
    trimmed INTEGER NOT NULL DEFAULT 0, dropped INTEGER NOT NULL DEFAULT 0, shared INTEGER NOT NULL DEFAULT 0
  );
  -- Consecutive messages of one stream. Ids give the one order across all streams.
  CREATE TABLE blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, stream INTEGER NOT NULL, first INTEGER NOT NULL, next INTEGER NOT NULL,
    time_ms INTEGER NOT NULL, bytes INTEGER NOT NULL, data BLOB NOT NULL
  );
  CREATE UNIQUE INDEX blocks_by_offset ON blocks (stream, next);
  -- The messages that compaction has dropped from a block, and how many of them are gone from its data.
  CREATE TABLE holes (block INTEGER PRIMARY KEY, indexes TEXT NOT NULL, erased INTEGER NOT NULL);
  -- The address of each key's newest message before "trimmed", in compacted streams.
  CREATE TABLE newest (
    stream INTEGER NOT NULL, key TEXT NOT NULL, address INTEGER NOT NULL, PRIMARY KEY (stream, key)
  ) WITHOUT ROWID;
  -- The store's tables. Each lives in rows_<id>, so that no name of a user's reaches SQL.
  CREATE TABLE tables (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, indexes TEXT NOT NULL);
  -- Each time that this data was restored from a backup, with the position at which its streams ended.
  CREATE TABLE restores (id INTEGER PRIMARY KEY, time_ms INTEGER NOT NULL, position TEXT NOT NULL);
`

export const NOTE_RESTORE = `
  INSERT INTO restores (time_ms, position)
  SELECT CAST(1000 * unixepoch('subsec') AS INTEGER), json_group_array(json_array(name, next)) FROM streams`

export const STORAGE_FORMAT: FileFormat = {
  /** "Mill" */
  applicationId: 0x4d696c6c,
  version: FORMAT_VERSION,
  schema: TABLES,
}

/** Sets up a new file, and refuses one that this version cannot read without touching it. */
export async function prepareSchema(database: Database, format: FileFormat): Promise<void> {
  const script = `${format.schema} PRAGMA application_id = ${format.applicationId}; PRAGMA user_version = ${format.version}`
  const isEmpty = (): boolean => database.value('SELECT count(*) FROM sqlite_schema') === 0
  if (!isEmpty()) checkFormat(database, format)
  await database.useWriteAheadLog()
  if (isEmpty()) await database.write(() => isEmpty() && database.exec(script))
  // Another process may have set the file up first.
  checkFormat(database, format)
}

function checkFormat(database: Database, format: FileFormat): void {
  const place = database.path
  if (database.value('PRAGMA application_id') !== format.applicationId) {
    const fix = 'Choose another folder with --data.'
    throw new MillraceError('failed', {
      code: 'foreign-data',
      place,
      cause: 'this is not Millrace data.',
      fix,
    })
  }
  const version = database.value('PRAGMA user_version')
  if (version !== format.version) throw newerData(place, version, format.version)
}

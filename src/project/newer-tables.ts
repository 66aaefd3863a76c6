import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { newerData } from '../storage/newer-data.ts'
import { connect } from '../storage/sqlite/driver.ts'
import { TABLES_FILE } from '../tables/file/name.ts'
import { TABLES_FORMAT } from '../tables/file/schema.ts'

/** The tables' file is opened when it is first needed, and by then stages would have worked on the rest of the data. */
export function refuseNewerTables(folder: string): void {
  const path = resolve(folder, TABLES_FILE)
  const version = existsSync(path) ? versionOf(path) : 0
  if (version > TABLES_FORMAT.version) throw newerData(path, version, TABLES_FORMAT.version)
}

/** 0 if the file cannot be read, which whoever opens it will explain. */
function versionOf(path: string): number {
  try {
    const connection = connect(path)
    try {
      return connection.prepare('PRAGMA user_version').get().user_version
    } finally {
      connection.close()
    }
  } catch {
    return 0
  }
}

// Empties the write-ahead logs in a data folder. SQLite writes over their old pages, and so may go on for minutes on a
// full disk. After this, its next commit needs room.

import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from '@photostructure/sqlite'

const folder = process.argv[2]

for (const name of readdirSync(folder).filter((each) => each.endsWith('.db'))) {
  const database = new DatabaseSync(join(folder, name))
  database.exec('PRAGMA busy_timeout = 10000; PRAGMA wal_checkpoint(TRUNCATE)')
  database.close()
}

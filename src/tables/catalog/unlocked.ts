import type { Database } from '../../storage/sqlite/database.ts'
import type { Purpose } from './ddl.ts'

/** Within a transaction: lets `work` past the tables' triggers. If it throws, the rollback locks them again. */
export function unlocked<Result>(database: Database, purpose: Purpose, work: () => Result): Result {
  database.run('INSERT INTO _unlocked VALUES (?)', purpose)
  const result = work()
  database.run('DELETE FROM _unlocked')
  return result
}

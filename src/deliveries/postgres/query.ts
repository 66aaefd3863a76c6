import pg from 'pg'
import { messageOf } from '../../model/problem.ts'
import { Failure, type Fault } from '../sql/dialect.ts'

export type Printed = (string | null)[]

/** By SQLSTATE, or else by its class, which is its first two characters. */
const FAULTS: Record<string, Fault> = {
  '08': 'lost',
  '21': 'Data validation',
  '22': 'Data type',
  '22001': 'Data validation', // too long
  '22003': 'Data validation', // out of range
  '22004': 'Data validation', // null
  '23': 'Data validation',
  '25': 'unavailable', // read-only, among others
  '25P03': 'lost', // idle in a transaction for too long
  '26': 'lost', // a pooler has swapped the session that held our statements
  '28': 'unavailable',
  '3D': 'unavailable',
  '3F': 'missing',
  '40': 'conflict',
  '42501': 'denied',
  '42804': 'Data type',
  '42P01': 'missing',
  '44': 'Data validation',
  '53': 'unavailable', // out of disk, memory or connections
  '54': 'Data validation', // too large for a page or an index
  '55': 'unavailable', // a lock was not granted in time
  '57': 'lost',
  '57014': 'unavailable', // cancelled
  '58': 'unavailable',
  XX: 'unavailable',
}

export async function query(
  client: pg.Client,
  config: pg.QueryConfig<string[]>,
): Promise<pg.QueryArrayResult<Printed>> {
  try {
    return await client.query<Printed>({ ...config, rowMode: 'array' })
  } catch (error) {
    throw new Failure(faultOf(error), messageOf(error))
  }
}

function faultOf(error: unknown): Fault {
  if (!(error instanceof pg.DatabaseError)) return 'lost'
  // A row-level policy refuses one row, with the code of a missing privilege.
  if (error.routine === 'ExecWithCheckOptions') return 'Data validation'
  const { code = '' } = error
  return FAULTS[code] ?? FAULTS[code.slice(0, 2)] ?? 'Unknown error'
}

import { MillraceError } from '../../model/problem.ts'
import type { Capture } from './capture.ts'
import type { Database } from './database.ts'

/** Opens a source's database for one piece of work, which fails as an outage if it takes too long. */
export async function briefly<Result>(
  capture: Pick<Capture, 'open'>,
  id: string | undefined,
  timeoutMs: number,
  work: (database: Database) => Promise<Result>,
): Promise<Result> {
  const database = await capture.open(id)
  const fix = 'Check the address in the connection, and that the server is up and can be reached from here.'
  return inTime(work(database), timeoutMs, fix).finally(() => database.close())
}

/** The call goes on after its time is up, until its database is closed. */
export function inTime<Result>(call: Promise<Result>, timeoutMs: number, fix: string): Promise<Result> {
  return new Promise((resolve, reject) => {
    const cause = `the database gave no answer within ${timeoutMs / 1000} s.`
    const giveUp = (): void => reject(new MillraceError('unavailable', { code: 'no-answer', cause, fix }))
    const timer = setTimeout(giveUp, timeoutMs)
    call.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}

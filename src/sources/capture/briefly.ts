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
  let timer: NodeJS.Timeout | undefined
  const timeout = new Promise<never>((_, reject) => {
    const cause = `the database gave no answer within ${timeoutMs / 1000} s.`
    const fix = 'Check the address in the connection, and that the server is up and can be reached from here.'
    timer = setTimeout(
      () => reject(new MillraceError('unavailable', { code: 'no-answer', cause, fix })),
      timeoutMs,
    )
  })
  try {
    return await Promise.race([work(database), timeout])
  } finally {
    clearTimeout(timer)
    await database.close()
  }
}

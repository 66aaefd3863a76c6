import type { Remark } from '../capture/database.ts'
import { ChangeStream } from './change-stream.ts'
import { isRefusal, noRights } from './failures.ts'
import type { Server } from './server.ts'
import { unfitness } from './topology.ts'

/** Every collection has a key, and the stream needs the right to read them all, so none has remarks of its own. */
export async function remarksOn(server: Server): Promise<Remark[]> {
  const problems = unfitness(server, await server.command({ hello: 1 }))
  if (problems.length > 0) return problems
  const stream = new ChangeStream(server, [])
  try {
    await stream.open(undefined)
    return []
  } catch (error) {
    if (!isRefusal(error)) throw error
    const { authInfo } = await server.command({ connectionStatus: 1 })
    return [{ place: server.place, ...noRights(server.database, authInfo.authenticatedUsers[0]) }]
  } finally {
    await stream.close()
  }
}

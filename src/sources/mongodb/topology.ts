import type { Document } from 'mongodb'
import { requireVersion } from '../../connections/mongodb/client.ts'
import { MillraceError, type Problem } from '../../model/problem.ts'
import { unlessRefused } from './failures.ts'
import type { ClusterTime, Deployment } from './position.ts'
import type { Server } from './server.ts'

export interface Topology extends Deployment {
  readonly isSharded: boolean
}

/** Fails on a server that has no change streams. */
export async function topologyOf(server: Server): Promise<Topology> {
  const hello = await server.command({ hello: 1 })
  const problems = unfitness(server, hello)
  if (problems.length > 0) throw new MillraceError('failed', ...problems)
  if (hello.setName === undefined) return { isSharded: true, setId: '', setName: '' }
  const reply = await server.command({ replSetGetConfig: 1 }, { database: 'admin' }).catch(unlessRefused)
  return { isSharded: false, setId: `${reply?.config.settings?.replicaSetId ?? ''}`, setName: hello.setName }
}

/** The time of the primary's last write, which needs no privilege. A router gives the latest that it has heard of. */
export function lastWriteIn(hello: Document): ClusterTime {
  return (hello.lastWrite?.opTime.ts ?? hello.operationTime).toBigInt()
}

/** Why the server, going by its reply to `hello`, cannot give a change stream of the database. */
export function unfitness(
  { place, database }: Pick<Server, 'place' | 'database'>,
  hello: Document,
): Problem[] {
  const problems: Problem[] = []
  try {
    requireVersion(hello.maxWireVersion, place)
  } catch (error) {
    problems.push(...(error as MillraceError).problems)
  }
  if (hello.setName === undefined && hello.msg !== 'isdbgrid')
    problems.push({
      place,
      code: 'mongodb-standalone',
      cause: 'the server is not a member of a replica set, so it has no change streams.',
      fix: 'Restart mongod with "--replSet rs0", and run rs.initiate() once in mongosh. One member is enough.',
    })
  if (['admin', 'config', 'local'].includes(database))
    problems.push({
      place,
      code: 'mongodb-database',
      cause: `"${database}" is a database of the server's own, and has no change stream.`,
      fix: 'Name yours in the URL or as "database". To log in elsewhere, add "authSource" to the URL.',
    })
  return problems
}

import type { Connection } from '../../connections/settings.ts'
import type { Capturer, Database } from '../capture/database.ts'
import { follow } from './binlog/follower.ts'
import { describe, namesOf } from './catalog.ts'
import { check } from './check.ts'
import { isBefore, readPosition, writePosition } from './position.ts'
import { readRows } from './read.ts'
import { Server } from './server.ts'
import { Session } from './session.ts'
import { untilLogIsVisible } from './visibility.ts'

/** MySQL or MariaDB. It only reads: the server keeps nothing for a source. */
export function openDatabase(connection: Connection<'mysql' | 'mariadb'>, capturer: Capturer): Database {
  const server = new Server(connection)
  const reading = new Session(() => server.open())
  return {
    names: () => server.session.use(namesOf),
    describe: (names) => server.session.use((link) => describe(link, names)),
    check: (tables) => check(server, tables),
    follow: (request) => follow(server, capturer, request),
    now: async () => writePosition(await server.status()),
    hasReached: (position, target) => !isBefore(readPosition(position), readPosition(target)),
    read: (table, request) =>
      reading.use(async (link) => {
        if (request.after === undefined) await untilLogIsVisible(server, link)
        const rows = await readRows(link, table, request)
        return { ...rows, asOf: writePosition(await server.status(link)) }
      }),
    backlog: (position) => server.backlog(readPosition(position)),
    detach: async () => [],
    close: async () => server.close(),
  }
}

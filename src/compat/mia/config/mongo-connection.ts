import { mongodbConnection } from '../../../connections/mongodb/settings.ts'
import type { Connections } from './connections.ts'
import type { Section } from './section.ts'

/** The MongoDB that a section uses. The result may be used only if no error was reported. */
export function mongoConnection(user: Section, connections: Connections, appNameReason: string): object {
  // Older files give the URL in place of a connection's name.
  const isDirect = user.find('url') && !user.find('connectionName')
  const connection = isDirect ? undefined : connections.namedBy(user, 'mongodb')
  const keys = user.over(connection)
  const url = (isDirect ? user : connection?.over(user))?.secret(['url'], mongodbConnection.shape.url)
  keys.dismiss((name) => name === 'appName', appNameReason)
  return { type: 'mongodb', url, database: keys.secret(['database'], mongodbConnection.shape.database) }
}

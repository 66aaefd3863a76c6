import { mongoSettings } from '../../../storage/mongodb/settings.ts'
import type { Connections } from './connections.ts'
import type { Section } from './section.ts'

/** Turns the persistence into the settings of a store. They may be used only if no error was reported. */
export function mongoStore(persistence: Section, id: string, connections: Connections): object {
  // Older files give the URL in place of a connection's name.
  const isDirect = persistence.find('url') && !persistence.find('connectionName')
  const connection = isDirect ? undefined : connections.namedBy(persistence, 'mongodb')
  const keys = persistence.over(connection)
  const url = (isDirect ? persistence : connection?.over(persistence))?.secret(
    ['url'],
    mongoSettings.shape.url,
  )
  keys.dismiss((name) => name === 'appName', 'Millrace names its connections after the database and the id')
  return {
    type: 'mongodb',
    url,
    database: keys.secret(['database'], mongoSettings.shape.database),
    namespace: id,
  }
}

import { z } from 'zod'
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
  const appName = keys.secret(['appName'], z.string().optional())
  return {
    type: 'mongodb',
    url: url && appName ? withAppName(url, appName) : url,
    database: keys.secret(['database'], mongoSettings.shape.database),
    namespace: id,
  }
}

/** `URL` cannot read a connection string that lists several hosts. */
function withAppName(url: string, appName: string): string {
  const [base = '', ...query] = url.split('?')
  const others = query
    .join('?')
    .split('&')
    .filter((option) => option !== '' && !/^appName=/i.test(option))
  const slash = /:\/\/.*\//.test(base) ? '' : '/'
  return `${base}${slash}?${[...others, `appName=${encodeURIComponent(appName)}`].join('&')}`
}

import { resolve } from 'node:path'
import type { Settings } from './settings.ts'

/** Makes the paths of TLS files absolute, so that they do not depend on where a command is run. */
export function anchorTlsPaths(log: Settings['log'], folder: string): void {
  if (log.type !== 'kafka') return
  for (const connection of [log, ...Object.values(log.topics).map((topic) => topic.connection)]) {
    const tls = connection?.tls
    if (typeof tls !== 'object') continue
    for (const part of ['ca', 'cert', 'key'] as const) {
      const given = tls[part]
      if (given !== undefined && !given.includes('-----BEGIN')) tls[part] = resolve(folder, given)
    }
  }
}

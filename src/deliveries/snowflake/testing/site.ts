import { generateKeyPairSync } from 'node:crypto'
import type { SnowflakeSettings } from '../../../connections/snowflake/settings.ts'
import type { Clock } from '../../../model/clock.ts'
import { withoutNulls } from '../../http/testing/without-nulls.ts'
import type { OpenSite, Site } from '../../testing/site.ts'
import { SnowflakeDouble } from './double.ts'

export interface SnowflakeSite extends Site {
  readonly settings: SnowflakeSettings
  /** For faults. */
  readonly double: SnowflakeDouble
}

const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })

/** A double of Snowflake, served by this process. Only committed rows show. */
export const openSite = (() => openSiteOn()) satisfies OpenSite

export async function openSiteOn(clock?: Clock): Promise<SnowflakeSite> {
  const double = await SnowflakeDouble.start({ subject: 'ACME-TEST.LOADER', publicKey }, clock)
  return {
    double,
    settings: {
      type: 'snowflake',
      account: 'acme-test',
      user: 'loader',
      privateKey: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
      database: double.database.toLowerCase(),
      schema: double.schema.toLowerCase(),
      url: double.url,
    },
    rows: async (table) => double.table(table).rows.map(withoutNulls),
    remove: () => double.close(),
  }
}

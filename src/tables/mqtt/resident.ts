import type { Resident } from '../../runtime/resident.ts'
import { tablesOf } from '../tables.ts'
import type { BrokerSettings } from './settings.ts'

/** The broker runs under `run`, on the worker that holds the tables. */
export function brokerResident(settings: BrokerSettings, folder: string): Resident {
  return {
    name: 'mqtt',
    kind: 'broker',
    async start(surroundings) {
      const tables = tablesOf(surroundings)
      if (!surroundings.serves || !(await tables.areHere())) return undefined
      const { Station } = await import('./station.ts')
      return Station.open({
        settings,
        folder,
        tables,
        clock: surroundings.clock,
        logger: surroundings.logger,
      })
    },
    async report(surroundings) {
      const tables = tablesOf(surroundings)
      return (await tables.areHere()) ? (await import('./presence.ts')).reportOf(tables) : undefined
    },
  }
}

import type { Clock } from '../../model/clock.ts'
import type { Access } from '../access/access.ts'
import type { MqttSettings } from '../settings.ts'
import type { MqttStore } from '../store.ts'
import type { Journal } from './journal.ts'

/** Messages since the broker was opened. */
export interface Traffic {
  /** Publishes and wills that were taken. */
  received: number
  sent: number
  /** Publishes and wills that rights or the store turned down. */
  refused: number
}

/** What outlasts a failure of the store. */
export interface Surroundings {
  readonly settings: MqttSettings
  readonly store: MqttStore
  readonly clock: Clock
  readonly access: Access
  readonly traffic: Traffic
  /** Clients cause these, so each text is logged only now and then. */
  warn(details: Record<string, unknown>, text: string): void
}

export interface Context extends Surroundings {
  readonly journal: Journal
}

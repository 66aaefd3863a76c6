import type { Clock } from '../../model/clock.ts'
import type { Access } from '../access/access.ts'
import type { MqttSettings } from '../settings.ts'
import type { Warn } from '../sparingly.ts'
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
  readonly warn: Warn
}

export interface Context extends Surroundings {
  readonly journal: Journal
}

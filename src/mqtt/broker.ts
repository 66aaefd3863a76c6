import type { Clock } from '../model/clock.ts'
import type { Logger } from '../model/logger.ts'
import { accessFor } from './access/users.ts'
import { listen } from './listen/listeners.ts'
import type { Traffic } from './sessions/context.ts'
import { Reception } from './sessions/reception.ts'
import { Supervisor } from './sessions/supervisor.ts'
import type { MqttSettings } from './settings.ts'
import { sparingly } from './sparingly.ts'
import type { MqttStore } from './store.ts'

export interface BrokerOptions {
  readonly settings: MqttSettings
  readonly store: MqttStore
  readonly clock: Clock
  readonly logger: Logger
  /** Where the paths of certificates begin. */
  readonly folder: string
}

export interface BrokerCounts extends Readonly<Traffic> {
  readonly connections: number
  /** With those whose client is away. */
  readonly sessions: number
  readonly subscriptions: number
}

export interface Broker {
  /** The URL of each listener. */
  readonly addresses: readonly string[]
  counts(): BrokerCounts
  /** The filters of a client's session, as it wrote them. */
  subscriptionsOf(clientId: string): string[] | undefined
  /** Why the store cannot be used. The broker turns clients away meanwhile, and tries again each second. */
  failure(): string | undefined
  /** Commits and acknowledges what it has taken, and closes every connection. It leaves the store open. */
  close(): Promise<void>
}

/** Resolves once the saved sessions are loaded and every port is bound. */
export async function openBroker({ settings, store, clock, logger, folder }: BrokerOptions): Promise<Broker> {
  const traffic = { received: 0, sent: 0, refused: 0 }
  const surroundings = {
    settings,
    store,
    clock,
    traffic,
    access: accessFor(settings),
    warn: sparingly(logger, clock),
  }
  const supervisor = new Supervisor(surroundings, logger)
  const currentHub = () => supervisor.hub
  await supervisor.load()
  const listeners = await listen({
    settings,
    folder,
    logger,
    clock,
    accept: (link) => new Reception(link, surroundings, currentHub),
  }).catch(async (error) => {
    await supervisor.close()
    throw error
  })
  let closing: Promise<void> | undefined
  return {
    addresses: listeners.urls,
    counts() {
      const { hub } = supervisor
      return {
        connections: hub?.holders.size ?? 0,
        sessions: hub?.sessions.size ?? 0,
        subscriptions: hub?.router.subscriptionCount ?? 0,
        ...traffic,
      }
    },
    subscriptionsOf: (id) => supervisor.hub?.sessions.get(id)?.subscriptions.map(({ filter }) => filter),
    failure: () => supervisor.failure,
    close() {
      closing ??= supervisor.close().then(() => listeners.close())
      return closing
    },
  }
}

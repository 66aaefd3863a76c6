import type { Transport } from '../listen/link.ts'
import type { Qos } from '../message.ts'
import { FOREVER_SECONDS, type Holder, type Hub } from './hub.ts'
import type { Session } from './session.ts'

/** A session, with times in ISO form. */
export interface ClientListing {
  readonly clientId: string
  readonly user: string | null
  /** Null while the client is away. */
  readonly connection: {
    readonly address: string
    readonly transport: Transport
    /** 4 is MQTT 3.1.1. */
    readonly protocolVersion: 4 | 5
    readonly since: string
  } | null
  /** Null while it is connected, and for a session that never expires. */
  readonly expiresAt: string | null
  readonly subscriptions: readonly { readonly filter: string; readonly qos: Qos }[]
  /** Messages that it was sent and has not acknowledged. */
  readonly inFlight: number
}

/** In the order of their client ids. */
export function listClients({ sessions, holders }: Hub): ClientListing[] {
  return [...sessions.values()]
    .sort((one, other) => (one.clientId < other.clientId ? -1 : 1))
    .map((session) => listingOf(session, holders.get(session)))
}

function listingOf(session: Session, holder: Holder | undefined): ClientListing {
  const { clientId, user = null, leftAtMs, expirySeconds } = session
  const expires = leftAtMs !== undefined && expirySeconds !== FOREVER_SECONDS
  return {
    clientId,
    user,
    connection: holder ? connectionOf(holder) : null,
    expiresAt: expires ? new Date(leftAtMs + expirySeconds * 1000).toISOString() : null,
    subscriptions: session.subscriptions.map(({ filter, qos }) => ({ filter, qos })),
    inFlight: session.flightCount,
  }
}

function connectionOf({ client, transport, connectedAtMs }: Holder): ClientListing['connection'] {
  const { address, protocolVersion } = client
  return { address, transport, protocolVersion, since: new Date(connectedAtMs).toISOString() }
}

import type { MqttSettings } from '../settings.ts'
import type { Connect, Properties } from '../wire/packets.ts'
import { type Claim, FOREVER_SECONDS } from './hub.ts'

/** What a client gets of what its CONNECT asks for. */
export interface Grant extends Claim {
  readonly keepAliveSeconds: number
  /** The properties of its CONNACK. */
  readonly told: Properties
}

export function grantFor(
  connect: Connect,
  clientId: string,
  user: string | undefined,
  settings: MqttSettings,
): Grant {
  const askedSeconds = askedExpirySeconds(connect)
  const expirySeconds = Math.min(askedSeconds, (settings.sessionExpiryMax ?? Infinity) / 1000)
  const keepAliveSeconds = grantedKeepAliveSeconds(connect, settings)
  const told = {
    receiveMaximum: settings.receiveMax,
    maximumPacketSize: settings.packetSizeMax,
    topicAliasMaximum: settings.topicAliasesMax,
    assignedClientIdentifier: clientId === connect.clientId ? undefined : clientId,
    sessionExpiryInterval: expirySeconds === askedSeconds ? undefined : expirySeconds,
    serverKeepAlive: keepAliveSeconds === connect.keepAliveSeconds ? undefined : keepAliveSeconds,
  }
  return { clientId, user, cleanStart: connect.cleanStart, expirySeconds, keepAliveSeconds, told }
}

function askedExpirySeconds({ version, cleanStart, properties }: Connect): number {
  if (version === 5) return properties?.sessionExpiryInterval ?? 0
  return cleanStart ? 0 : FOREVER_SECONDS
}

/** Before MQTT 5 a client cannot be told of another, so it keeps its own. */
function grantedKeepAliveSeconds(
  { version, keepAliveSeconds }: Connect,
  { keepAliveMax }: MqttSettings,
): number {
  if (version < 5 || keepAliveMax === undefined) return keepAliveSeconds
  return Math.min(keepAliveSeconds || Infinity, keepAliveMax / 1000)
}

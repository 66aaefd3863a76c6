import { generate, type Packet as OraclePacket, parser } from 'mqtt-packet'
import type { UserProperties } from '../../message.ts'
import type { Packet, Properties, Version } from '../packets.ts'

const RETURN_CODES: Record<number, number> = { 0: 0, 132: 1, 133: 2, 136: 3, 134: 4, 135: 5 }
const NAMES: Record<string, string> = {
  maximumQos: 'maximumQoS',
  subscriptionIdentifiers: 'subscriptionIdentifier',
}
const IS_FLAG = /Indicator$|^request|Available$/

/** The bytes that mqtt-packet makes of the packet. */
export function encodeByOracle(packet: Packet, version: Version): Buffer {
  const common = {
    cmd: packet.type,
    messageId: 'id' in packet ? packet.id : undefined,
    reasonCode: 'reason' in packet ? packet.reason : undefined,
    properties: 'properties' in packet ? propertiesOf(packet.properties) : undefined,
  }
  return generate({ ...packet, ...common, ...fieldsOf(packet) } as OraclePacket, { protocolVersion: version })
}

/** What mqtt-packet makes of one packet. It throws if that refuses the bytes. */
export function parseByOracle(bytes: Buffer, version: Version): object {
  const oracle = parser({ protocolVersion: version })
  let parsed: object | undefined
  oracle.on('packet', ({ length, ...packet }) => {
    parsed = packet
  })
  // It refuses an AUTH without a reason code, which section 3.15.2.1 of the standard allows.
  oracle.parse(bytes.toString('hex') === 'f000' ? Buffer.from('f0020000', 'hex') : bytes)
  if (parsed) return parsed
  throw new Error(`mqtt-packet finds no packet in ${bytes.toString('hex')}`)
}

function fieldsOf(packet: Packet): object {
  switch (packet.type) {
    case 'connect':
      return {
        protocolId: packet.version === 3 ? 'MQIsdp' : 'MQTT',
        protocolVersion: packet.version,
        clean: packet.cleanStart,
        keepalive: packet.keepAliveSeconds,
        will: packet.will && { ...packet.will, properties: propertiesOf(packet.will.properties) },
      }
    case 'connack':
      return { returnCode: RETURN_CODES[packet.reason] }
    case 'subscribe':
      return {
        subscriptions: packet.subscriptions.map((request) => ({
          topic: request.filter,
          qos: request.qos,
          nl: request.noLocal,
          rap: request.retainAsPublished,
          rh: request.retainHandling,
        })),
      }
    case 'unsubscribe':
      return { unsubscriptions: packet.filters }
    case 'suback':
    case 'unsuback':
      return { granted: packet.reasons }
    default:
      return {}
  }
}

function propertiesOf(properties: Properties | undefined): object | undefined {
  if (!properties) return undefined
  return Object.fromEntries(
    Object.entries(properties).map(([name, value]) => {
      if (name === 'userProperties') return [name, byName(value as UserProperties)]
      return [NAMES[name] ?? name, IS_FLAG.test(name) ? value === 1 : value]
    }),
  )
}

function byName(pairs: UserProperties): Record<string, string[]> {
  const values: Record<string, string[]> = {}
  for (const [name, value] of pairs) values[name] = [...(values[name] ?? []), value]
  return values
}

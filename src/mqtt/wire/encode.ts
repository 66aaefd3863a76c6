import { unreachable } from '../../model/problem.ts'
import { ConnectFlag, fixedFlags, returnCodeOf, TYPES } from './codes.ts'
import {
  type Ack,
  type Auth,
  type Connect,
  type Disconnect,
  type Packet,
  type Properties,
  type Publish,
  Reason,
  type Subscribe,
  type SubscriptionAck,
  type Version,
} from './packets.ts'
import { writeProperties } from './properties.ts'
import { Writer } from './writer.ts'

const FIRST_BYTES = new Map(TYPES.map((type, index) => [type, ((index + 1) << 4) | fixedFlags(type)]))

/** Encoding never waits, so one serves all. */
const writer = new Writer()

/** Leaves out what the version does not have. A CONNECT is encoded in the version that it names. */
export function encode(packet: Packet, version: Version): Buffer {
  writer.begin()
  writeFields(packet, version)
  const firstByte = FIRST_BYTES.get(packet.type) as number
  if (packet.type !== 'publish') return writer.finish(firstByte)
  return writer.finish(
    firstByte | (packet.dup ? 8 : 0) | (packet.qos << 1) | (packet.retain ? 1 : 0),
    packet.payload,
  )
}

function writeFields(packet: Packet, version: Version): void {
  switch (packet.type) {
    case 'publish':
      writePublish(packet, version)
      break
    case 'puback':
    case 'pubrec':
    case 'pubrel':
    case 'pubcomp':
      writer.twoBytes(packet.id)
      writeOutcome(packet, version)
      break
    case 'disconnect':
    case 'auth':
      writeOutcome(packet, version)
      break
    case 'connect':
      writeConnect(packet)
      break
    case 'connack':
      writer.byte(packet.sessionPresent && version > 3 ? 1 : 0)
      writer.byte(version === 5 ? packet.reason : returnCodeOf(packet.reason))
      writePropertiesIn(version, packet.properties)
      break
    case 'subscribe':
      writeSubscribe(packet, version)
      break
    case 'unsubscribe':
      writer.twoBytes(packet.id)
      writePropertiesIn(version, packet.properties)
      for (const filter of packet.filters) writer.text(filter)
      break
    case 'suback':
    case 'unsuback':
      writeSubscriptionAck(packet, version)
      break
    case 'pingreq':
    case 'pingresp':
      break
    default:
      unreachable(packet)
  }
}

function writePropertiesIn(version: Version, properties: Properties | undefined): void {
  if (version === 5) writeProperties(writer, properties)
}

function writePublish({ topic, qos, id, properties }: Publish, version: Version): void {
  writer.text(topic)
  if (qos > 0) writer.twoBytes(id)
  writePropertiesIn(version, properties)
}

function writeOutcome({ type, reason, properties }: Ack | Disconnect | Auth, version: Version): void {
  if (version < 5 || (reason === Reason.success && properties === undefined)) return
  writer.byte(reason)
  // Only AUTH cannot have a reason code without the length of its properties.
  if (properties !== undefined || type === 'auth') writeProperties(writer, properties)
}

function writeConnect(packet: Connect): void {
  const { version, will, username, password } = packet
  writer.text(version === 3 ? 'MQIsdp' : 'MQTT')
  writer.byte(version)
  writer.byte(
    (packet.cleanStart ? ConnectFlag.cleanStart : 0) |
      (will ? ConnectFlag.will | (will.qos << 3) | (will.retain ? ConnectFlag.willRetain : 0) : 0) |
      (username === undefined ? 0 : ConnectFlag.username) |
      (password === undefined ? 0 : ConnectFlag.password),
  )
  writer.twoBytes(packet.keepAliveSeconds)
  writePropertiesIn(version, packet.properties)
  writer.text(packet.clientId)
  if (will) {
    writePropertiesIn(version, will.properties)
    writer.text(will.topic)
    writer.binary(will.payload)
  }
  if (username !== undefined) writer.text(username)
  if (password !== undefined) writer.binary(password)
}

function writeSubscribe({ id, properties, subscriptions }: Subscribe, version: Version): void {
  writer.twoBytes(id)
  writePropertiesIn(version, properties)
  for (const { filter, qos, noLocal, retainAsPublished, retainHandling } of subscriptions) {
    writer.text(filter)
    writer.byte(
      version < 5 ? qos : qos | (noLocal ? 4 : 0) | (retainAsPublished ? 8 : 0) | (retainHandling << 4),
    )
  }
}

function writeSubscriptionAck({ type, id, properties, reasons }: SubscriptionAck, version: Version): void {
  writer.twoBytes(id)
  writePropertiesIn(version, properties)
  if (version < 5 && type === 'unsuback') return
  for (const reason of reasons)
    writer.byte(version === 5 ? reason : Math.min(reason, Reason.unspecifiedError))
}

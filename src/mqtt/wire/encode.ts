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
  if (packet.type === 'publish') {
    const bytes = encodePublish(packet, version, packet.payload.length)
    bytes.set(packet.payload, bytes.length - packet.payload.length)
    return bytes
  }
  writer.begin()
  writeFields(packet, version)
  return writer.finish(FIRST_BYTES.get(packet.type) as number, 0, 0)
}

/** All of a PUBLISH that comes before its payload. */
export function encodeHead(packet: Publish, version: Version): Buffer {
  return encodePublish(packet, version, 0)
}

function encodePublish(packet: Publish, version: Version, roomBytes: number): Buffer {
  const { topic, qos, id, dup, retain, properties, payload } = packet
  writer.begin()
  writer.text(topic)
  if (qos > 0) writer.twoBytes(id)
  writePropertiesIn(version, properties)
  const flags = (dup ? 8 : 0) | (qos << 1) | (retain ? 1 : 0)
  return writer.finish((FIRST_BYTES.get('publish') as number) | flags, payload.length, roomBytes)
}

function writeFields(packet: Exclude<Packet, Publish>, version: Version): void {
  switch (packet.type) {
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

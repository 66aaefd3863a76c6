// mqtt-packet 9 cannot serve here. It reorders user properties and drops some, accepts bad UTF-8, misplaced and
// repeated properties, trailing bytes and packets of any size, and is slower. The tests use it as their oracle.
import type { Qos } from '../message.ts'
import { hasWildcard } from '../topic.ts'
import { fixedFlags, REASON_BY_RETURN_CODE, REASONS_OF, TYPES } from './codes.ts'
import { type Cursor, malformed, protocolError } from './cursor.ts'
import { readConnect, readVersion } from './decode-connect.ts'
import {
  type Connack,
  type Packet,
  type Properties,
  type Publish,
  Reason,
  Refusal,
  type SubscriptionRequest,
  type Version,
} from './packets.ts'
import { readProperties } from './properties.ts'

/** The version of a connection. A CONNECT sets it as soon as it is read, so that a refusal can be worded in it. */
export interface Dialect {
  version: Version
}

const DUP = 0b1000

/** Reads one whole packet, or throws a `Refusal`. */
export function decode(cursor: Cursor, dialect: Dialect): Packet {
  const firstByte = cursor.byte()
  const flags = firstByte & 0x0f
  const type = TYPES[(firstByte >> 4) - 1]
  if (type === undefined || (type === 'auth' && dialect.version < 5)) {
    throw malformed(`The packet type ${firstByte >> 4} is reserved.`)
  }
  if (type !== 'publish') checkFlags(type, flags, dialect.version)
  cursor.variable()
  if (type === 'connect') dialect.version = readVersion(cursor)
  const packet = readBody(cursor, type, flags, dialect.version)
  if (cursor.left > 0) throw malformed(`${type.toUpperCase()} goes on after its last field.`)
  if (cursor.isPadded && dialect.version === 5)
    throw malformed('A variable byte integer is longer than it need be.')
  return packet
}

function checkFlags(type: Packet['type'], flags: number, version: Version): void {
  const fixed = fixedFlags(type)
  // MQTT 3.1 marks these too when it sends them again.
  const isResent = version === 3 && fixed !== 0 && flags === (fixed | DUP)
  if (flags !== fixed && !isResent) throw malformed(`The reserved flags of ${type.toUpperCase()} are wrong.`)
}

function readBody(cursor: Cursor, type: Packet['type'], flags: number, version: Version): Packet {
  switch (type) {
    case 'publish':
      return readPublish(cursor, flags, version)
    case 'puback':
    case 'pubrec':
    case 'pubrel':
    case 'pubcomp':
      return {
        type,
        id: readId(cursor),
        reason: readReason(cursor, type, version),
        properties: propertiesIfAny(cursor, type, version),
      }
    case 'disconnect':
    case 'auth':
      return {
        type,
        reason: readReason(cursor, type, version),
        properties: propertiesIfAny(cursor, type, version),
      }
    case 'pingreq':
    case 'pingresp':
      return { type }
    case 'connect':
      return readConnect(cursor, version)
    case 'connack':
      return readConnack(cursor, version)
    default:
      return readListing(cursor, type, version)
  }
}

function readPublish(cursor: Cursor, flags: number, version: Version): Publish {
  const qos = (flags >> 1) & 3
  const dup = (flags & DUP) !== 0
  if (qos === 3) throw malformed('The QoS of PUBLISH is 3.')
  if (qos === 0 && dup) throw malformed('A PUBLISH at QoS 0 has the DUP flag.')
  const topic = cursor.text()
  const id = qos === 0 ? 0 : readId(cursor)
  const properties = version === 5 ? readProperties(cursor, 'publish') : undefined
  if (hasWildcard(topic)) throw new Refusal(Reason.topicNameInvalid, 'The topic of PUBLISH holds a wildcard.')
  if (topic === '' && properties?.topicAlias === undefined) {
    throw protocolError('PUBLISH has neither a topic nor a topic alias.')
  }
  return {
    type: 'publish',
    topic,
    payload: cursor.rest(),
    qos: qos as Qos,
    retain: (flags & 1) === 1,
    dup,
    id,
    properties,
  }
}

function readConnack(cursor: Cursor, version: Version): Connack {
  const flags = cursor.byte()
  if (flags > 1) throw malformed('A reserved flag of CONNACK is set.')
  const reason = version === 5 ? cursor.byte() : REASON_BY_RETURN_CODE[cursor.byte()]
  if (reason === undefined) throw protocolError('The return code of CONNACK is reserved.')
  const properties = version === 5 ? readProperties(cursor, 'connack') : undefined
  return { type: 'connack', sessionPresent: flags === 1, reason, properties }
}

/** These list filters, or an answer for each. */
function readListing(
  cursor: Cursor,
  type: 'subscribe' | 'unsubscribe' | 'suback' | 'unsuback',
  version: Version,
): Packet {
  const id = readId(cursor)
  const properties = version === 5 ? readProperties(cursor, type) : undefined
  if (type === 'unsuback' && version < 5) return { type, id, properties, reasons: [] }
  if (cursor.left === 0) throw protocolError(`${type.toUpperCase()} lists nothing.`)
  const all = <Item>(read: () => Item): Item[] => {
    const items: Item[] = []
    while (cursor.left > 0) items.push(read())
    return items
  }
  if (type === 'subscribe')
    return { type, id, properties, subscriptions: all(() => readRequest(cursor, version)) }
  if (type === 'unsubscribe') return { type, id, properties, filters: all(() => cursor.text()) }
  return { type, id, properties, reasons: all(() => cursor.byte()) }
}

function readRequest(cursor: Cursor, version: Version): SubscriptionRequest {
  const filter = cursor.text()
  const options = cursor.byte()
  if (options > (version === 5 ? 0x3f : 2))
    throw malformed('The options of a subscription have a reserved value.')
  const qos = options & 3
  const retainHandling = options >> 4
  if (qos === 3) throw protocolError('The QoS of a subscription is 3.')
  if (retainHandling === 3) throw protocolError('The retain handling of a subscription is 3.')
  return {
    filter,
    qos: qos as Qos,
    noLocal: (options & 4) !== 0,
    retainAsPublished: (options & 8) !== 0,
    retainHandling: retainHandling as 0 | 1 | 2,
  }
}

function readId(cursor: Cursor): number {
  const id = cursor.twoBytes()
  if (id === 0) throw protocolError('The packet identifier is 0.')
  return id
}

function readReason(cursor: Cursor, type: keyof typeof REASONS_OF, version: Version): number {
  if (version < 5 || cursor.left === 0) return Reason.success
  const reason = cursor.byte()
  if (REASONS_OF[type].includes(reason)) return reason
  throw protocolError(`${type.toUpperCase()} has no reason code 0x${reason.toString(16)}.`)
}

function propertiesIfAny(cursor: Cursor, type: Packet['type'], version: Version): Properties | undefined {
  return version === 5 && cursor.left > 0 ? readProperties(cursor, type) : undefined
}

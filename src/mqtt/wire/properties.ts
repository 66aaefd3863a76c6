import type { UserProperties } from '../message.ts'
import { isTopicName } from '../topic.ts'
import { type Cursor, malformed, protocolError } from './cursor.ts'
import { type Packet, type Properties, Reason, Refusal } from './packets.ts'
import type { Writer } from './writer.ts'

type Name = keyof Properties
type Place = Packet['type'] | 'will'
type Kind = 'flag' | 'twoBytes' | 'fourBytes' | 'variable' | 'text' | 'binary' | 'pair'

const MESSAGE = ['publish', 'will'] as const
const HANDSHAKE = ['connect', 'connack'] as const
const REPLIES = [
  'connack',
  'puback',
  'pubrec',
  'pubrel',
  'pubcomp',
  'suback',
  'unsuback',
  'disconnect',
  'auth',
] as const

/** Table 2-4 of the MQTT 5 standard. */
const PROPERTIES: Record<Name, readonly [id: number, kind: Kind, places: readonly Place[]]> = {
  payloadFormatIndicator: [1, 'flag', MESSAGE],
  messageExpiryInterval: [2, 'fourBytes', MESSAGE],
  contentType: [3, 'text', MESSAGE],
  responseTopic: [8, 'text', MESSAGE],
  correlationData: [9, 'binary', MESSAGE],
  subscriptionIdentifiers: [11, 'variable', ['publish', 'subscribe']],
  sessionExpiryInterval: [17, 'fourBytes', [...HANDSHAKE, 'disconnect']],
  assignedClientIdentifier: [18, 'text', ['connack']],
  serverKeepAlive: [19, 'twoBytes', ['connack']],
  authenticationMethod: [21, 'text', [...HANDSHAKE, 'auth']],
  authenticationData: [22, 'binary', [...HANDSHAKE, 'auth']],
  requestProblemInformation: [23, 'flag', ['connect']],
  willDelayInterval: [24, 'fourBytes', ['will']],
  requestResponseInformation: [25, 'flag', ['connect']],
  responseInformation: [26, 'text', ['connack']],
  serverReference: [28, 'text', ['connack', 'disconnect']],
  reasonString: [31, 'text', REPLIES],
  receiveMaximum: [33, 'twoBytes', HANDSHAKE],
  topicAliasMaximum: [34, 'twoBytes', HANDSHAKE],
  topicAlias: [35, 'twoBytes', ['publish']],
  maximumQos: [36, 'flag', ['connack']],
  retainAvailable: [37, 'flag', ['connack']],
  userProperties: [38, 'pair', [...MESSAGE, ...REPLIES, 'connect', 'subscribe', 'unsubscribe']],
  maximumPacketSize: [39, 'fourBytes', HANDSHAKE],
  wildcardSubscriptionAvailable: [40, 'flag', ['connack']],
  subscriptionIdentifiersAvailable: [41, 'flag', ['connack']],
  sharedSubscriptionAvailable: [42, 'flag', ['connack']],
}

/** Properties are decoded, stored as JSON and encoded for each subscriber, so they may not fill a packet. */
const PROPERTIES_BYTES_MAX = 128 * 1024
const USER_PROPERTIES_MAX = 256

const NAMES = new Map(Object.entries(PROPERTIES).map(([name, [id]]) => [id, name as Name]))

export function readProperties(cursor: Cursor, place: Place): Properties | undefined {
  const size = cursor.variable()
  if (size === 0) return undefined
  if (size > cursor.left) throw malformed('The properties run past the end of the packet.')
  if (size > PROPERTIES_BYTES_MAX) throw tooMuch(`${PROPERTIES_BYTES_MAX} bytes of properties`)
  const leftAfter = cursor.left - size
  const values: Partial<Record<Name, unknown>> = {}
  while (cursor.left > leftAfter) {
    const id = cursor.variable()
    const name = NAMES.get(id)
    if (name === undefined) throw malformed(`There is no property with the identifier ${id}.`)
    const [, kind, places] = PROPERTIES[name]
    if (!places.includes(place))
      throw malformed(`The property ${name} has no place in ${place.toUpperCase()}.`)
    const value = readValue(cursor, kind, name)
    const earlier = values[name]
    if (earlier === undefined) values[name] = isList(kind) ? [value] : value
    else if (Array.isArray(earlier) && (kind === 'pair' || place === 'publish')) earlier.push(value)
    else throw protocolError(`The property ${name} is given twice.`)
  }
  if (cursor.left < leftAfter) throw malformed('A property runs past the length of the properties.')
  return checked(values as Properties)
}

function tooMuch(limit: string): Refusal {
  return new Refusal(Reason.quotaExceeded, `A packet may have ${limit} at most.`)
}

function isList(kind: Kind): boolean {
  return kind === 'pair' || kind === 'variable'
}

function readValue(cursor: Cursor, kind: Kind, name: Name): unknown {
  if (kind === 'pair') return [cursor.text(), cursor.text()]
  if (kind !== 'flag') return cursor[kind]()
  const flag = cursor.byte()
  if (flag > 1) throw protocolError(`The property ${name} is neither 0 nor 1.`)
  return flag
}

function checked(properties: Properties): Properties {
  const { responseTopic, authenticationData, authenticationMethod, userProperties } = properties
  if (userProperties && userProperties.length > USER_PROPERTIES_MAX)
    throw tooMuch(`${USER_PROPERTIES_MAX} user properties`)
  if (properties.topicAlias === 0) throw new Refusal(Reason.topicAliasInvalid, 'The topic alias is 0.')
  if (properties.receiveMaximum === 0) throw protocolError('The receive maximum is 0.')
  if (properties.maximumPacketSize === 0) throw protocolError('The maximum packet size is 0.')
  if (properties.subscriptionIdentifiers?.includes(0)) throw protocolError('A subscription identifier is 0.')
  if (responseTopic !== undefined && !isTopicName(responseTopic)) {
    throw protocolError('The response topic is empty or holds a wildcard.')
  }
  if (authenticationData !== undefined && authenticationMethod === undefined) {
    throw protocolError('There is authentication data, but no authentication method.')
  }
  return properties
}

export function writeProperties(writer: Writer, properties: Properties | undefined): void {
  const start = writer.size
  for (const name in properties) {
    const value = properties[name as Name]
    if (value === undefined) continue
    const [id, kind] = PROPERTIES[name as Name]
    for (const item of isList(kind) ? (value as readonly unknown[]) : [value]) {
      writer.byte(id)
      writeValue(writer, kind, item)
    }
  }
  if (writer.size === start) writer.byte(0)
  else writer.prefixLength(start)
}

function writeValue(writer: Writer, kind: Kind, value: unknown): void {
  if (kind === 'pair') for (const text of value as UserProperties[number]) writer.text(text)
  else writer[kind === 'flag' ? 'byte' : kind](value as never)
}

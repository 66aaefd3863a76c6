import type { Qos } from '../message.ts'
import { isTopicName } from '../topic.ts'
import { ConnectFlag } from './codes.ts'
import { type Cursor, malformed } from './cursor.ts'
import { type Connect, Reason, Refusal, type Version, type Will } from './packets.ts'
import { readProperties } from './properties.ts'

/** Reads the protocol's name and level, with which a CONNECT begins. */
export function readVersion(cursor: Cursor): Version {
  const name = cursor.text()
  const level = cursor.byte()
  if (name === 'MQTT' && (level === 4 || level === 5)) return level
  if (name === 'MQIsdp' && level === 3) return level
  if (name !== 'MQTT' && name !== 'MQIsdp') throw malformed('The protocol name is not MQTT.')
  const sentence = `The protocol level ${level} is not that of MQTT 3.1, 3.1.1 or 5.`
  throw new Refusal(Reason.unsupportedProtocolVersion, sentence)
}

/** Reads what follows the version. */
export function readConnect(cursor: Cursor, version: Version): Connect {
  const flags = cursor.byte()
  checkFlags(flags, version)
  return {
    type: 'connect',
    version,
    cleanStart: (flags & ConnectFlag.cleanStart) !== 0,
    keepAliveSeconds: cursor.twoBytes(),
    properties: version === 5 ? readProperties(cursor, 'connect') : undefined,
    clientId: cursor.text(),
    will: flags & ConnectFlag.will ? readWill(cursor, flags, version) : undefined,
    username: flags & ConnectFlag.username ? cursor.text() : undefined,
    password: flags & ConnectFlag.password ? cursor.binary() : undefined,
  }
}

function checkFlags(flags: number, version: Version): void {
  if (flags & ConnectFlag.reserved) throw malformed('The reserved flag of CONNECT is set.')
  if ((flags & ConnectFlag.willQos) === ConnectFlag.willQos) throw malformed('The QoS of the will is 3.')
  if (!(flags & ConnectFlag.will) && flags & (ConnectFlag.willQos | ConnectFlag.willRetain)) {
    throw malformed('There is no will, but its QoS or retain flag is set.')
  }
  if (version < 5 && flags & ConnectFlag.password && !(flags & ConnectFlag.username)) {
    throw malformed('There is a password, but no user name.')
  }
}

function readWill(cursor: Cursor, flags: number, version: Version): Will {
  const properties = version === 5 ? readProperties(cursor, 'will') : undefined
  const topic = cursor.text()
  if (!isTopicName(topic)) {
    throw new Refusal(Reason.topicNameInvalid, 'The topic of the will is empty or holds a wildcard.')
  }
  const qos = ((flags & ConnectFlag.willQos) >> 3) as Qos
  return { topic, payload: cursor.binary(), qos, retain: (flags & ConnectFlag.willRetain) !== 0, properties }
}

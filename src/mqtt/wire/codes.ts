import { type Packet, Reason } from './packets.ts'

/** The high half of a packet's first byte is its index here, plus one. */
export const TYPES: readonly Packet['type'][] = [
  'connect',
  'connack',
  'publish',
  'puback',
  'pubrec',
  'pubrel',
  'pubcomp',
  'subscribe',
  'suback',
  'unsubscribe',
  'unsuback',
  'pingreq',
  'pingresp',
  'disconnect',
  'auth',
]

/** The low half of the first byte, for all but PUBLISH. */
export function fixedFlags(type: Packet['type']): number {
  return type === 'pubrel' || type === 'subscribe' || type === 'unsubscribe' ? 0b0010 : 0
}

export const ConnectFlag = {
  reserved: 0x01,
  cleanStart: 0x02,
  will: 0x04,
  willQos: 0x18,
  willRetain: 0x20,
  password: 0x40,
  username: 0x80,
} as const

/** What the return codes of a CONNACK before MQTT 5 mean. */
export const REASON_BY_RETURN_CODE: readonly number[] = [
  Reason.success,
  Reason.unsupportedProtocolVersion,
  Reason.clientIdentifierNotValid,
  Reason.serverUnavailable,
  Reason.badUserNameOrPassword,
  Reason.notAuthorized,
]

export function returnCodeOf(reason: number): number {
  if (REASON_BY_RETURN_CODE.includes(reason)) return REASON_BY_RETURN_CODE.indexOf(reason)
  const isDenial = reason === Reason.banned || reason === Reason.badAuthenticationMethod
  return returnCodeOf(isDenial ? Reason.notAuthorized : Reason.serverUnavailable)
}

const OF_PUBLISH = [0x00, 0x10, 0x80, 0x83, 0x87, 0x90, 0x91, 0x97, 0x99]
const OF_RELEASE = [0x00, 0x92]

/** The reason codes that each packet may carry. */
export const REASONS_OF = {
  puback: OF_PUBLISH,
  pubrec: OF_PUBLISH,
  pubrel: OF_RELEASE,
  pubcomp: OF_RELEASE,
  auth: [0x00, 0x18, 0x19],
  disconnect: Object.values<number>(Reason).filter(
    (reason) =>
      ![0x01, 0x02, 0x10, 0x11, 0x18, 0x19, 0x84, 0x85, 0x86, 0x88, 0x8a, 0x91, 0x92].includes(reason),
  ),
}

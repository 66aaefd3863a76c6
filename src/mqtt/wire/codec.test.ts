import { describe, expect, test } from 'vitest'
import { Dice } from '../../model/testing/dice.ts'
import { encode } from './encode.ts'
import { type Packet, type Publish, Reason, type Version } from './packets.ts'
import { CONNECT_BYTES_MAX, PacketReader } from './reader.ts'
import { RandomPackets } from './testing/random-packets.ts'
import { connected, decodeAll, LIMIT, read } from './testing/reading.ts'

const { malformedPacket, protocolError, packetTooLarge } = Reason
const PUBLISH: Publish = {
  type: 'publish',
  topic: 'a',
  payload: hex(''),
  qos: 0,
  retain: false,
  dup: false,
  id: 0,
}

function hex(text: string): Buffer {
  return Buffer.from(text.replaceAll(' ', ''), 'hex')
}

/** Puts the remaining length behind the first byte. */
function framed(text: string): Buffer {
  const bytes = hex(text)
  return Buffer.from([bytes[0] as number, bytes.length - 1, ...bytes.subarray(1)])
}

describe.each([3, 4, 5] as const)('at protocol level %i', (version) => {
  test('waits for the rest of a CONNECT, and refuses one whose length cuts it short', () => {
    for (let seed = 0; seed < 100; seed++) {
      const dice = new Dice(seed)
      const bytes = encode(new RandomPackets(dice, version).connect(), version)
      expect(read(new PacketReader(LIMIT), bytes.subarray(0, dice.below(bytes.length)))).toEqual({
        packets: [],
      })
      const body = bytes.subarray((bytes[1] as number) < 0x80 ? 2 : 3)
      const short = framed(`10${body.toString('hex', 0, dice.below(Math.min(body.length, 128)))}`)
      expect(read(new PacketReader(LIMIT), short).refusal?.reason, `seed ${seed}`).toBe(malformedPacket)
    }
  })
})

describe('a refusal has the reason code of the standard', () => {
  const MQTT = '0004 4d515454'

  test.each<[string, string, number]>([
    ['is not CONNECT', 'c0', protocolError],
    ['has flags', `11 ${MQTT} 04 02 0000 0000`, protocolError],
    ['has another protocol name', '10 0004 48545450 04 02 0000 0000', malformedPacket],
    ['has the level 6', `10 ${MQTT} 06 02 0000 0000`, Reason.unsupportedProtocolVersion],
    ['has the reserved flag', `10 ${MQTT} 04 03 0000 0000`, malformedPacket],
    ['has a will of QoS 3', `10 ${MQTT} 04 1e 0000 0000 000161 0000`, malformedPacket],
    ['has a QoS without a will', `10 ${MQTT} 04 0a 0000 0000`, malformedPacket],
    ['retains without a will', `10 ${MQTT} 04 22 0000 0000`, malformedPacket],
    ['has a wildcard in its will', `10 ${MQTT} 04 06 0000 0000 000123 0000`, Reason.topicNameInvalid],
    ['has a password alone, before 5', `10 ${MQTT} 04 42 0000 0000 000161`, malformedPacket],
    ['has an unannounced user name', `10 ${MQTT} 04 02 0000 0000 000161`, malformedPacket],
    ['has a receive maximum of 0', `10 ${MQTT} 05 02 0000 03 210000 0000`, protocolError],
    ['has a packet size of 0', `10 ${MQTT} 05 02 0000 05 2700000000 0000`, protocolError],
    ['has data without a method', `10 ${MQTT} 05 02 0000 04 16000161 0000`, protocolError],
    ['has a flag of 2', `10 ${MQTT} 05 02 0000 02 1702 0000`, protocolError],
  ])('the first packet %s', (_name, text, reason) => {
    expect(read(new PacketReader(LIMIT), framed(text)).refusal?.reason).toBe(reason)
  })

  test.each<[string, Version, string, number]>([
    ['a second CONNECT', 4, `10 ${MQTT} 04 02 0000 0000`, protocolError],
    ['the type 0', 5, '00', malformedPacket],
    ['AUTH before 5', 4, 'f0', malformedPacket],
    ['CONNACK', 4, '20 0000', protocolError],
    ['SUBACK', 4, '90 0001 00', protocolError],
    ['UNSUBACK', 4, 'b0 0001', protocolError],
    ['PINGRESP', 5, 'd0', protocolError],
    ['PINGREQ with a body', 5, 'c0 00', malformedPacket],
    ['QoS 3', 5, '36 000161 0001 00', malformedPacket],
    ['DUP at QoS 0', 4, '38 000161', malformedPacket],
    ['the identifier 0', 4, '32 000161 0000', protocolError],
    ['a wildcard in a topic', 5, '30 00012b 00', Reason.topicNameInvalid],
    ['no topic and no alias', 5, '30 0000 00', protocolError],
    ['the alias 0', 5, '30 000161 03 230000', Reason.topicAliasInvalid],
    ['a null character', 4, '30 000100', malformedPacket],
    ['bad UTF-8', 4, '30 0002c328', malformedPacket],
    ['a surrogate', 4, '30 0003eda080', malformedPacket],
    ['an overlong slash', 4, '30 0002c0af', malformedPacket],
    ['an unknown property', 5, '30 000161 02 7f00', malformedPacket],
    ['a misplaced property', 5, '30 000161 03 210001', malformedPacket],
    ['a property twice', 5, '30 000161 04 0100 0100', protocolError],
    ['a property beyond the properties', 5, '30 000161 02 230001', malformedPacket],
    ['properties beyond the packet', 5, '30 000161 09 230001', malformedPacket],
    ['a padded length', 5, '30 000161 8000', malformedPacket],
    ['a length of five bytes', 5, '30 000161 8080808001', malformedPacket],
    ['a wildcard in a response topic', 5, '30 000161 04 08000123', protocolError],
    ['a subscription identifier in PUBLISH', 5, '30 000161 02 0b01', protocolError],
    ['PUBREL without its flag', 4, '60 0001', malformedPacket],
    ['PUBREL with DUP', 4, '6a 0001', malformedPacket],
    ['PUBACK with a reason, before 5', 4, '40 0001 00', malformedPacket],
    ['PUBACK with the reason of PUBREL', 5, '40 0001 92', protocolError],
    ['DISCONNECT with the reason of CONNACK', 5, 'e0 86', protocolError],
    ['SUBSCRIBE to nothing', 5, '82 0001 00', protocolError],
    ['UNSUBSCRIBE from nothing', 4, 'a2 0001', protocolError],
    ['options, before 5', 4, '82 0001 000161 04', malformedPacket],
    ['reserved options', 5, '82 0001 00 000161 40', malformedPacket],
    ['a subscription of QoS 3', 5, '82 0001 00 000161 03', protocolError],
    ['the retain handling 3', 5, '82 0001 00 000161 30', protocolError],
    ['the subscription identifier 0', 5, '82 0001 02 0b00 000161 00', protocolError],
    ['two subscription identifiers', 5, '82 0001 04 0b01 0b02 000161 00', protocolError],
  ])('%s', (_name, version, text, reason) => {
    const { packets, refusal } = read(connected(version), Buffer.concat([hex('c000'), framed(text)]))
    expect([packets, refusal?.reason]).toEqual([[{ type: 'pingreq' }], reason])
  })

  test('a remaining length of five bytes', () => {
    expect(read(connected(4), hex('30 ffffffff')).refusal?.reason).toBe(malformedPacket)
  })
})

test.each<[string, Version, Buffer]>([
  ['PUBREL with DUP in MQTT 3.1', 3, framed('6a 0001')],
  ['a padded length before 5', 4, hex('c0 8000')],
  ['an alias for a topic', 5, framed('30 0000 03 230001')],
  ['a reason without properties', 5, framed('e0 04')],
])('reads %s', (_name, version, bytes) => {
  expect(read(connected(version), bytes)).toEqual({ packets: [expect.anything()] })
})

test('a packet of the largest size is read, and a larger one is refused from its header', () => {
  const bytes = encode({ ...PUBLISH, payload: Buffer.alloc(1000) }, 5)
  expect(read(connected(5, bytes.length), bytes).packets).toHaveLength(1)
  expect(read(connected(5, bytes.length - 1), bytes.subarray(0, 3)).refusal).toMatchObject({
    reason: packetTooLarge,
    message: 'The packet has 1007 bytes, and the limit is 1006.',
  })
  expect(read(new PacketReader(LIMIT), hex('10 808005')).refusal?.message).toContain(
    `is ${CONNECT_BYTES_MAX}.`,
  )
})

test('a refused CONNECT still tells its version', () => {
  const reader = new PacketReader(LIMIT)
  read(reader, framed('10 0004 4d515454 05 03 0000 00 0000'))
  expect(reader.version).toBe(5)
})

test('user properties keep their order, their repeats and their empty values', () => {
  const userProperties = ['b=1', '2=x', 'a=', 'b=1', '__proto__=y', '='].map(
    (pair) => pair.split('=') as [string, string],
  )
  const packet = { ...PUBLISH, properties: { userProperties } }
  expect(decodeAll(encode(packet, 5), 5)).toEqual(packet)
})

test('a small field does not keep alive the chunk that it came in', () => {
  const bytes = Buffer.from('kept')
  const small = encode({ ...PUBLISH, payload: bytes, properties: { correlationData: bytes } }, 5)
  const chunk = Buffer.concat(Array(10_000).fill(small))
  const [first] = read(connected(5), chunk).packets as Publish[]
  expect(first?.properties?.correlationData?.buffer.byteLength).toBe(4)
  expect(first?.payload.buffer.byteLength).toBeLessThan(chunk.length / 2)
})

test('earlier versions are sent the nearest code that they have, and no properties', () => {
  const properties = { reasonString: 'no' }
  const connack = (reason: number): Packet => ({ type: 'connack', sessionPresent: false, reason, properties })
  expect(encode(connack(Reason.serverBusy), 4)).toEqual(hex('20 02 00 03'))
  expect(encode(connack(Reason.banned), 4)).toEqual(hex('20 02 00 05'))
  expect(encode({ type: 'suback', id: 1, reasons: [1, 0x87], properties }, 4)).toEqual(
    hex('90 04 0001 01 80'),
  )
  expect(encode({ type: 'puback', id: 1, reason: 0x87, properties }, 4)).toEqual(hex('40 02 0001'))
})

test('a string that is too long is not written, and does not spoil the next packet', () => {
  expect(() => encode({ ...PUBLISH, topic: 'ü'.repeat(32_768) }, 4)).toThrow(RangeError)
  expect(encode(PUBLISH, 4)).toEqual(hex('30 03 000161'))
})

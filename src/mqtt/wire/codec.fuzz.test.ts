import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Dice } from '../../model/testing/dice.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { encode } from './encode.ts'
import { type Packet, Reason, type Version } from './packets.ts'
import { PacketReader } from './reader.ts'
import { encodeByOracle, parseByOracle } from './testing/oracle.ts'
import { RandomPackets } from './testing/random-packets.ts'
import { connected, decodeAll, LIMIT, read } from './testing/reading.ts'

const dice = fc.noBias(fc.integer()).map((seed) => new Dice(seed))

function cut(dice: Dice, bytes: Buffer): Buffer[] {
  const chunks: Buffer[] = []
  for (let start = 0, size = 0; start < bytes.length; start += size) {
    size = dice.below(dice.pick([2, 4, 40, 4000]))
    chunks.push(bytes.subarray(start, start + size))
  }
  return chunks
}

/** As text with sorted fields, since `toEqual` takes long over buffers. */
function comparable(value: object): string {
  return JSON.stringify(value, function (this: Record<string, unknown>, name, item) {
    const original = this[name]
    if (Buffer.isBuffer(original)) return original.toString('hex')
    if (original instanceof Error) return original.message
    if (item?.constructor !== Object) return item
    return Object.fromEntries(Object.entries(item).sort(([one], [other]) => (one < other ? -1 : 1)))
  })
}

/** Changes, adds and drops bytes of the body, or changes the first byte. The remaining length stays right. */
function mutated(dice: Dice, packet: Buffer): Buffer {
  const bodyAt = packet.subarray(1).findIndex((byte) => byte < 0x80) + 2
  const body = [...packet.subarray(bodyAt, bodyAt + 16_000)]
  for (let count = dice.below(3); count >= 0; count--) {
    const at = dice.below(Math.min(body.length + 1, dice.pick([12, 200])))
    const bytes = dice.list(0, 1, () => dice.pick([0, 1, 35, 255, dice.below(43), dice.below(256)]))
    body.splice(at, dice.pick([bytes.length, bytes.length, 0, 1]), ...bytes)
  }
  const length = body.length < 128 ? [body.length] : [0x80 | (body.length & 0x7f), body.length >> 7]
  return Buffer.from([dice.chance(20) ? dice.below(256) : (packet[0] as number), ...length, ...body])
}

describe.each<Version>([3, 4, 5])('at protocol level %i', (version) => {
  test('reads what mqtt-packet writes, and writes what it reads', () => {
    const property = fc.property(dice, (dice) => {
      const random = new RandomPackets(dice, version)
      for (const packet of [random.connect(), random.fromClient(), random.fromServer()]) {
        const [theirs, ours] = [encodeByOracle(packet, version), encode(packet, version)]
        expect(comparable(decodeAll(theirs, version))).toBe(comparable(packet))
        // It writes reason codes of 0 and empty properties, which may be left out.
        if (!ours.equals(theirs)) expect(parseByOracle(ours, version)).toEqual(parseByOracle(theirs, version))
      }
    })
    fc.assert(property, fuzzing(120))
  })

  test('reads the same packets however the bytes are cut', () => {
    const property = fc.property(dice, (dice) => {
      const random = new RandomPackets(dice, version)
      const packets = [random.connect(), ...dice.list(1, 12, () => random.fromClient())]
      const bytes = Buffer.concat(packets.map((packet) => encode(packet, version)))
      const reader = new PacketReader(LIMIT)
      expect(comparable(read(reader, ...cut(dice, bytes)))).toBe(comparable({ packets }))
      expect([reader.version, reader.unreadBytes]).toEqual([version, 0])
    })
    fc.assert(property, fuzzing(40))
  })

  test('makes the same of any bytes, however they are cut', () => {
    const property = fc.property(dice, fc.uint8Array({ maxLength: 60, size: 'max' }), (dice, noise) => {
      const packet = encode(new RandomPackets(dice, version).fromClient(), version)
      const bytes = Buffer.concat([packet.subarray(0, dice.pick([0, 2, 6, packet.length])), noise])
      const whole = read(connected(version), bytes)
      expect(comparable(read(connected(version), ...cut(dice, bytes)))).toBe(comparable(whole))
    })
    fc.assert(property, fuzzing(200))
  })

  test('refuses a mutated packet, or reads it as mqtt-packet does and can write it again', () => {
    const outcomes = new Set<number | 'read'>()
    const property = fc.property(dice, (dice) => {
      const random = new RandomPackets(dice, version)
      const isFirst = dice.chance(30)
      const bytes = mutated(dice, encode(isFirst ? random.connect() : random.fromClient(), version))
      const reader = isFirst ? new PacketReader(LIMIT) : connected(version)
      const { packets, refusal } = read(reader, bytes)
      outcomes.add(refusal?.reason ?? 'read')
      if (refusal) return
      const again = encode(packets[0] as Packet, reader.version)
      expect(comparable([decodeAll(again, reader.version)])).toBe(comparable(packets))
      // The standard's table 2-6 allows this code here. Its table 3-10, which mqtt-packet follows, leaves it out.
      if (packets[0]?.type === 'disconnect' && packets[0].reason === Reason.badAuthenticationMethod) return
      // MQTT 3.1 may set DUP on more packets than mqtt-packet allows, and that means nothing.
      if (version === 3 && packets[0]?.type !== 'publish') bytes[0] = (bytes[0] as number) & ~0b1000
      expect(parseByOracle(bytes, reader.version), bytes.toString('hex')).toEqual(
        parseByOracle(again, reader.version),
      )
    })
    fc.assert(property, fuzzing(1000))
    const { malformedPacket, protocolError, unsupportedProtocolVersion, topicNameInvalid } = Reason
    expect([...outcomes]).toEqual(
      expect.arrayContaining([
        'read',
        malformedPacket,
        protocolError,
        unsupportedProtocolVersion,
        topicNameInvalid,
      ]),
    )
  })
})

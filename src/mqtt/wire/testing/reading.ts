import { Cursor } from '../cursor.ts'
import { decode } from '../decode.ts'
import { encode } from '../encode.ts'
import { type Packet, Refusal, type Version } from '../packets.ts'
import { PacketReader } from '../reader.ts'

export const LIMIT = 2 ** 20

export function decodeAll(bytes: Buffer, version: Version): Packet {
  return decode(new Cursor(bytes, 0, bytes.length), { version })
}

export function connected(version: Version, limit = LIMIT): PacketReader {
  const reader = new PacketReader(limit)
  reader.push(
    encode({ type: 'connect', version, clientId: '', cleanStart: true, keepAliveSeconds: 0 }, version),
  )
  reader.next()
  return reader
}

/** Any error but a refusal fails the test. */
export function read(reader: PacketReader, ...chunks: Buffer[]): { packets: Packet[]; refusal?: Refusal } {
  const packets: Packet[] = []
  try {
    for (const chunk of chunks) {
      reader.push(chunk)
      for (let packet = reader.next(); packet; packet = reader.next()) packets.push(packet)
    }
    return { packets }
  } catch (error) {
    if (error instanceof Refusal) return { packets, refusal: error }
    throw error
  }
}

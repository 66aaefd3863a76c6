// Documents that the driver cannot write, sent as a bare OP_MSG to a server that wants no password.

import { once } from 'node:events'
import { connect } from 'node:net'
import { BSON, BSONType } from 'mongodb'
import type { MongoSite } from './site.ts'

const OP_MSG = 2013

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4)
  bytes.writeInt32LE(value)
  return bytes
}

export function rawField(name: string, type: number, ...value: Uint8Array[]): Buffer {
  return Buffer.concat([Buffer.of(type), Buffer.from(`${name}\0`), ...value])
}

export function rawString(name: string, ...bytes: number[]): Buffer {
  return rawField(name, BSONType.string, int32(bytes.length + 1), Buffer.of(...bytes, 0))
}

export function field(name: string, value: unknown): Buffer {
  return Buffer.from(BSON.serialize(new Map([[name, value]]))).subarray(4, -1)
}

export async function insertRaw(
  site: MongoSite,
  collection: string,
  ...documents: Buffer[][]
): Promise<void> {
  const sized = (extra: number, ...parts: Uint8Array[]): Buffer =>
    Buffer.concat([int32(Buffer.concat(parts).length + extra), ...parts])
  const command = BSON.serialize({
    insert: collection,
    $db: site.settings.database,
    writeConcern: { w: 'majority' },
  })
  const sequence = sized(
    4,
    Buffer.from('documents\0'),
    ...documents.map((fields) => sized(4, ...fields, Buffer.of(0))),
  )
  const header = [1, 0, OP_MSG, 0].map(int32)
  const { primary } = await site.db.command({ hello: 1 })
  const { hostname, port } = new URL(`mongodb://${primary}`)
  const socket = connect(Number(port), hostname)
  socket.write(sized(4, ...header, Buffer.of(0), command, Buffer.of(1), sequence))
  const [reply] = await once(socket, 'data').finally(() => socket.destroy())
  const { n, errmsg, writeErrors } = BSON.deserialize(reply.subarray(21))
  if (n !== documents.length) throw new Error(errmsg ?? writeErrors[0].errmsg)
}

import { crc32c } from '@platformatic/kafka'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fuzzing } from '../../../model/testing/fuzz.ts'
import { committedBatches } from './committed.ts'
import { decodeBatch } from './decode.ts'
import { encodeBatch } from './encode.ts'
import { AT } from './layout.ts'

const text = fc.string({ unit: 'grapheme', minLength: 1 })
const message = fc.record({
  stream: fc.constant('s'),
  key: text,
  payload: fc.option(text),
  headers: fc.option(fc.dictionary(text, text, { minKeys: 1, maxKeys: 2 }), { nil: undefined }),
})
const messages = fc.array(message, { minLength: 1, maxLength: 4 })
const stamp = { producerId: 1n, epoch: 0, sequence: 0, transactional: false }

function batchOf(list): Buffer {
  return encodeBatch({ messages: list, from: 0, countMax: 9, stamp, compression: 'none', timeMs: 5 }).bytes
}

test('a batch gives its messages back, and one that is cut short waits for its rest', () => {
  fc.assert(
    fc.property(messages, fc.nat(), (list, cut) => {
      const batch = batchOf(list)
      const records = Buffer.concat([batch, batch.subarray(0, cut % batch.length)])
      expect(committedBatches({ records, aborted: [] }).batches).toHaveLength(1)
      const read = decodeBatch(batch, 's', 0).messages.map(({ timeMs, partition, offset, ...rest }) => rest)
      expect(read).toEqual(list)
    }),
    fuzzing(50),
  )
})

test('a batch that lies under a good checksum is refused, or gives no more than it has room for', () => {
  const lie = fc.tuple(fc.noBias(fc.nat()), fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 3, 0x7f, 0xff)))
  fc.assert(
    fc.property(messages, fc.array(lie, { minLength: 1, maxLength: 4 }), (list, lies) => {
      const batch = batchOf(list)
      for (const [at, byte] of lies) batch[AT.count + (at % (batch.length - AT.count))] = byte
      batch.writeUInt32BE(crc32c(batch.subarray(AT.attributes)), AT.crc)
      let outcome: string
      try {
        const { messages: read } = decodeBatch(batch, 's', 0)
        const length = read.reduce((sum, { headers = {} }) => sum + 1 + Object.keys(headers).length, 0)
        outcome = length < batch.length ? 'read' : `${length} parts`
      } catch (error) {
        outcome = error.message
      }
      expect(outcome).toMatch(/^read$|^a record is cut short$/)
    }),
    fuzzing(200),
  )
})

test('a record whose size leads backwards is refused at once', () => {
  const batch = batchOf([{ stream: 's', key: 'k', payload: 'v' }])
  batch.writeInt32BE(10_000, AT.count)
  batch[AT.records] = 1
  batch.writeUInt32BE(crc32c(batch.subarray(AT.attributes)), AT.crc)
  expect(() => decodeBatch(batch, 's', 0)).toThrow('a record is cut short')
})

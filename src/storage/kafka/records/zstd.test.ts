import fc from 'fast-check'
import { expect, test } from 'vitest'
import { zstdCompress, zstdDecompress } from './zstd.ts'

const TEXT = Array.from({ length: 90 }, (_, id) =>
  JSON.stringify({ id, square: id ** 2, name: `customer ${(id * 37) % 11}` }),
).join('\n')

/** What `zstd -19` makes of the text: Huffman-coded literals, fitted tables, recent offsets and a checksum. */
const REFERENCE = Buffer.from(
  [
    'KLUv/QRoBQ8A1iNMGYC5UGya+uuLHdIiJGjlUuSmTZtpMKpZ6T1RAEAAPwA+regs6QzrWe05PcVzLsd4xjoTTUSS+KR2lmkr',
    'DKFIhVzGTmrztejxEYkslRsrK3IAC4YIkHCAcCCBwsKA4cMBgoGBgwSDBQQKg4D4QKDAoCBD6y/I6i1C98Qg9Z6T9leT6esS',
    '9maROsISpZDkrq0YnUdKjuI5kUJzk0jnZyEzL0M4930iLuZSO2l1Huuk8ikMPb90zT9ryzdN7RNZ8n3R+nwzfmtDX1gjfoQn',
    'fLHO0esZo185RffImE6MIbrlWPqFcahRJF3CFHoEMegS5fWNwquzt1VmP1OV3TdlI7LIboqq/cw89rJMu5gs9og67FL66rWw',
    '1Y9HVXcVuU40UblKrR+Hpl4TYl0aJPWIa9TFFYDVqCFUxfZ+rAGgFRSk2BEkBB5fPIdE4l4MxaXM8whiyj51ZZ+6sk99Njb7',
    '1Jp9as0+tcaXI2lv4rU38dqbeDKzvsFX3+Crb/BQ6ApewTGo7DBw0FfnAbDtFE5g4Abw21De+mGzqgnr/h+wj9vGbeO2cdu4',
    'bdw2bhtcS3aH21eB+xZ+9Qu/+oVf3XdNcOe+mdatJPAkNsI5wjnCOcKZYwwz4og4EhweVgMqA1YNX3MjmQ==',
  ].join(''),
  'base64',
)

test('reads what the reference compressor wrote, also as several frames', () => {
  const skippable = Buffer.from('502a4d18020000000102', 'hex')
  expect(zstdDecompress(Buffer.concat([REFERENCE, skippable, REFERENCE])).toString()).toBe(TEXT + TEXT)
})

test('refuses data that is cut short', () => {
  for (let length = 1; length < REFERENCE.length - 4; length++) {
    expect(() => zstdDecompress(REFERENCE.subarray(0, length))).toThrow()
  }
})

test('shrinks text, and gives back any mix of repeats across blocks', () => {
  expect(zstdCompress(Buffer.from(TEXT)).length).toBeLessThan(TEXT.length / 2)
  const piece = fc.tuple(
    fc.uint8Array({ minLength: 1, maxLength: 300, size: 'max' }),
    fc.constantFrom(1, 7, 300, 70_000, 200_000),
  )
  const property = fc.property(fc.array(piece), (pieces) => {
    const input = Buffer.concat(pieces.map(([pattern, length]) => Buffer.alloc(length, pattern)))
    expect(zstdDecompress(zstdCompress(input)).equals(input)).toBe(true)
  })
  fc.assert(property, { seed: 1, numRuns: 40 })
})

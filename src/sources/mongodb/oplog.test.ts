import { expect, test } from 'vitest'
import { nearEndWarnings } from './oplog.ts'

const at = (seconds) => BigInt(seconds) << 32n

test.each([
  ['full, and the source is at its end', 100, 2000, []],
  ['full, and the source is halfway', 100, 1500, []],
  ['full, and the source is near its start', 100, 1200, ['oplog-near-end']],
  ['over its size, and the source is halfway', 400, 1500, []],
  ['half empty, and the source is at its start', 50, 1000, []],
])('the oplog is %s', (_, bytes, seconds, codes) => {
  const warnings = nearEndWarnings({ oldest: at(1000), newest: at(2000), bytes, bytesMax: 100 }, at(seconds))
  expect(warnings.map(({ code }) => code)).toEqual(codes)
})

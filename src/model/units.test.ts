import { expect, test } from 'vitest'
import { formatBytes } from './bytes.ts'
import { byteSize, duration } from './units.ts'

test('durations are read as milliseconds', () => {
  const texts = ['0s', '500ms', '1.5 s', '5m', '12h', '30d', '2w']
  expect(texts.map((text) => duration.parse(text))).toEqual([0, 500, 1500, 3e5, 432e5, 2592e6, 12096e5])
})

test('sizes are read as bytes', () => {
  const texts = ['1B', '2kB', '2 KiB', '4.5MiB', '1GB']
  expect(texts.map((text) => byteSize.parse(text))).toEqual([1, 2000, 2048, 4_718_592, 1e9])
})

test.each([30, '30', '-1s', '1e3s', '5M', '1h30m', ''])('%j is refused with examples', (value) => {
  expect(duration.safeParse(value).error?.issues).toMatchObject([{ message: expect.stringContaining('30s') }])
  expect(byteSize.safeParse(value).error?.issues).toMatchObject([
    { message: expect.stringContaining('4.5MiB') },
  ])
})

test('sizes are shown in the largest unit that fits', () => {
  expect([0, 1023, 1024, 4_718_592, 2 ** 31].map(formatBytes)).toEqual([
    '0 B',
    '1023 B',
    '1 KiB',
    '4.5 MiB',
    '2 GiB',
  ])
})

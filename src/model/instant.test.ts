import fc from 'fast-check'
import { expect, test } from 'vitest'
import { normalizeInstant } from './instant.ts'

test.each([
  ['2024-02-29', '2024-02-29T00:00:00.000000Z'],
  ['2026-03-04 05:06', '2026-03-04T05:06:00.000000Z'],
  ['2026-03-04t05:06:07,5z', '2026-03-04T05:06:07.500000Z'],
  ['2026-03-04 05:06:07.123456789 UTC', '2026-03-04T05:06:07.123456Z'],
  ['2026-01-01 00:00:00+02', '2025-12-31T22:00:00.000000Z'],
  ['2026-01-01T00:00:00-0530', '2026-01-01T05:30:00.000000Z'],
  ['0001-01-01', '0001-01-01T00:00:00.000000Z'],
])('%s is %s', (text, instant) => {
  expect(normalizeInstant(text)).toBe(instant)
})

test.each([
  '',
  '03/04/2026',
  '2026-02-29',
  '2026-13-01',
  '0000-00-00 00:00:00',
  '2026-01-01T25:00',
  '2026-01-01T00:00+24:00',
  '2026-01-01T00:00+01:60',
  '9999-12-31T23:00-02:00',
  '0000-01-01T00:00+01:00',
])('%j is no instant', (text) => {
  expect(normalizeInstant(text)).toBeUndefined()
})

test('an instant reads the same in every zone', () => {
  const date = fc.date({ min: new Date('0001-01-01'), max: new Date('9999-01-01'), noInvalidDate: true })
  const property = fc.property(date, fc.integer({ min: -1439, max: 1439 }), (instant, minutes) => {
    const wall = new Date(instant.getTime() + minutes * 60_000).toISOString().slice(0, -1)
    const zone = (minutes < 0 ? '-' : '+') + new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)
    expect(normalizeInstant(wall + zone, 3)).toBe(instant.toISOString())
  })
  fc.assert(property, { seed: 1, numRuns: 1000 })
})

test('a time in UTC gives the same, however its zone is spelt', () => {
  const two = (number: number) => String(number).padStart(2, '0')
  const days = Array.from({ length: 14 * 33 }, (_, at) => `${two(Math.floor(at / 33))}-${two(at % 33)}`)
  const times = ['0000', '2024', '2026'].flatMap((year) =>
    days.flatMap((day) =>
      ['23:59:59', '00:00:00.1234567', '24:00:00', '10:00:60'].map((time) => `${year}-${day}T${time}`),
    ),
  )
  expect(times.map((time) => normalizeInstant(`${time}Z`))).toEqual(
    times.map((time) => normalizeInstant(`${time}+00:00`)),
  )
})

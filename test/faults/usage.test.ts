import { expect, test } from 'vitest'
import { trendsOf } from './usage.ts'

test.for([
  ['rises and then stays', (at: number) => Math.min(at, 50), true],
  ['is a saw', (at: number) => 100 + 10 * (at % 6), true],
  ['has one late peak', (at: number) => (at === 170 ? 500 : 100), true],
  ['creeps up', (at: number) => 100 + at / 4, false],
  ['is a rising saw', (at: number) => 100 + 10 * (at % 6) + at / 2, false],
  ['could not be read', () => Number.NaN, false],
] as const)('the soak judges usage that %s', ([, valueAt, isLevel]) => {
  const values = Array.from({ length: 180 }, (_, at) => valueAt(at))
  const samples = values.map((value) => ({ 'memory, MiB': value, 'file handles': value, 'disk, MiB': value }))
  expect(trendsOf(samples).map((trend) => trend.isLevel)).toEqual([isLevel, isLevel, isLevel])
})

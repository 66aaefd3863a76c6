import { expect, test } from 'vitest'
import { placer } from './placement.ts'
import type { Placement } from './settings.ts'

const KEYS = ['a', '{"id":1}', 'Ødegård', 'base64://4A', 'customer-42', '', 'null']

function placing(partitioner: Placement['partitioner'], among: Placement['among'], count: number) {
  return placer({ partitioner, among }, { name: 'out', id: '', leaders: Array(count).fill(undefined) })
}

// As librdkafka 2.16 answers.
test.each([
  ['consistent', [219, 601, 591, 230, 690, 0, 0], 5],
  ['murmur2', [104, 931, 829, 445, 125, 109, 109], 6],
  ['fnv1a', [204, 719, 144, 166, 532, 743, 743], 6],
] as const)(
  '%s chooses as librdkafka does, and its twin spreads what has no key',
  (name, expected, keyed) => {
    const place = (partitioner: Placement['partitioner'], key: string) =>
      placing(partitioner, 'all', 997)(key)
    expect(KEYS.map((key) => place(name, key))).toEqual(expected)
    const chosen = KEYS.map((key) => new Set(Array.from({ length: 20 }, () => place(`${name}_random`, key))))
    expect(chosen.slice(0, keyed)).toEqual(expected.slice(0, keyed).map((partition) => new Set([partition])))
    for (const { size } of chosen.slice(keyed)) expect(size).toBeGreaterThan(1)
  },
)

test.each<[Placement['among'], number, number[]]>([
  ['one', 5, [0]],
  ['lowerHalf', 5, [0, 1, 2]],
  ['upperHalf', 5, [2, 3, 4]],
  ['upperHalf', 1, [0]],
  [[3, 9, -1, 1], 5, [1, 3]],
])('%j of %i partitions are %j', (among, count, expected) => {
  const place = placing('consistent_random', among, count)
  const keys = ['null', ...Array.from({ length: 50 }, (_, index) => `key ${index}`)]
  expect(new Set(keys.map(place))).toEqual(new Set(expected))
})

test('a list with no partition of the topic is an error', () => {
  expect(() => placing('consistent_random', [7], 5)).toThrow('Choose from 0 to 4')
})

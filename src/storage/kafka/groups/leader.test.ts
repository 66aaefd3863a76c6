import fc from 'fast-check'
import { expect, test } from 'vitest'
import { decodeAssignment, decodeSubscription, encodeSubscription } from './consumer-protocol.ts'
import { allot } from './leader.ts'

const FACTS = {
  job: 'orders',
  fingerprint: 'a',
  startedMs: 1,
  shardCount: 2,
  owned: [],
  generation: 0,
  topics: [{ name: 'in', partitions: 3 }],
}

const applicant = (memberId, facts) => ({ memberId, metadata: encodeSubscription({ ...FACTS, ...facts }) })
const shares = (...applicants) =>
  Object.fromEntries(allot(applicants).map((each) => [each.memberId, decodeAssignment(each.assignment)]))

test('a subscription begins as any consumer would write it, and is read back whole', () => {
  const bytes = encodeSubscription(FACTS)
  expect(bytes.toString('hex')).toMatch(new RegExp(`^${['0000', '00000001', '0002', '696e'].join('')}`))
  expect(decodeSubscription(bytes)).toEqual(FACTS)
})

test('an assignment lists the partitions of its shards', () => {
  const [{ assignment }] = allot([applicant('a', { owned: [0] }), applicant('b', { owned: [1] })])
  const expected = ['0000', '00000001', '0002', '696e', '00000002', '00000000', '00000002']
  expect(assignment.toString('hex')).toMatch(new RegExp(`^${expected.join('')}`))
})

test('jobs that share a group are spread apart from each other', () => {
  const result = shares(applicant('a'), applicant('b', { job: 'users', fingerprint: 'b', startedMs: 2 }))
  const whole = { shards: [0, 1], outdated: false, strangers: [] }
  expect(result).toEqual({ a: whole, b: whole })
})

test('a member of an older edition is told so', () => {
  const result = shares(applicant('a', { owned: [0, 1] }), applicant('b', { shardCount: 3, startedMs: 2 }))
  expect(result.a).toMatchObject({ shards: [], outdated: true })
  expect(result.b).toMatchObject({ shards: [0, 1, 2], outdated: false })
})

test('a member with any other bytes gets nothing, and is named to the rest', () => {
  const bytes = fc.uint8Array({ maxLength: 30 }).map((array) => Buffer.from(array))
  const examples = [
    [null],
    [Buffer.from('00007ffffffffffe', 'hex')],
    [encodeSubscription(FACTS).subarray(0, -1)],
    [encodeSubscription({ ...FACTS, shardCount: 2 ** 40 })],
  ]
  const property = fc.property(bytes, (metadata) => {
    expect(shares(applicant('a'), { memberId: 'b', metadata })).toEqual({
      a: { shards: [0, 1], outdated: false, strangers: ['b'] },
      b: undefined,
    })
  })
  fc.assert(property, { seed: 1, numRuns: 300, examples })
})

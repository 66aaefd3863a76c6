import fc from 'fast-check'
import { expect, test } from 'vitest'
import { assignShards } from './assignment.ts'

const RUNS = { seed: 1, numRuns: 300 }

const member = (id, facts = {}) => ({
  id,
  fingerprint: 'a',
  shardCount: 4,
  startedMs: 0,
  owned: [],
  generation: 0,
  ...facts,
})

const range = (length) => Array.from({ length }, (_, index) => index)
const assign = (...members) => Object.fromEntries(assignShards('job', members))

/** The most shards that any even split leaves in place, found by trying each choice of the larger shares. */
function mostKept(held, shardCount) {
  const size = Math.floor(shardCount / held.length)
  const splits = range(2 ** held.length)
    .map((bits) => held.map((_, index) => size + ((bits >> index) & 1)))
    .filter((sizes) => sizes.reduce((a, b) => a + b) === shardCount)
  return Math.max(...splits.map((sizes) => sizes.reduce((sum, n, i) => sum + Math.min(n, held[i]), 0)))
}

test('through any joins and leaves, the split is whole and even, and moves as little as any could', () => {
  const step = fc.record({ joining: fc.nat(2), leaving: fc.array(fc.nat(), { maxLength: 2 }) })
  const history = fc.array(step, { minLength: 1, maxLength: 12 })
  const property = fc.property(fc.integer({ min: 2, max: 24 }), history, (shardCount, steps) => {
    let members = []
    for (const [generation, { joining, leaving }] of steps.entries()) {
      for (const index of leaving) members.splice(index % members.length, 1)
      members.push(...range(joining).map((index) => member(`${generation}.${index}`, { shardCount })))
      members = members.slice(0, 7)
      if (members.length === 0) continue

      const result = assign(...members)
      const sizes = Object.values(result).map((shards) => shards.length)
      const kept = members.flatMap(({ id, owned }) => owned.filter((shard) => result[id].includes(shard)))
      const held = members.map(({ owned }) => owned.length)
      const all = Object.values(result).flat()
      expect(all.sort((a, b) => a - b)).toEqual(range(shardCount))
      expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1)
      expect(kept).toHaveLength(mostKept(held, shardCount))
      members = members.map((before) => ({ ...before, owned: result[before.id], generation }))
    }
  })
  fc.assert(property, RUNS)
})

test('whatever members claim, each shard has one owner of the newest edition, in any order of members', () => {
  const facts = fc.record({
    fingerprint: fc.constantFrom('a', 'b'),
    shardCount: fc.constantFrom(1, 5),
    owned: fc.array(fc.nat(7)),
    generation: fc.nat(2),
    startedMs: fc.nat(3),
  })
  const property = fc.property(fc.array(facts, { minLength: 1, maxLength: 6 }), (all) => {
    const members = all.map((each, index) => member(`m${index}`, each))
    const result = assign(...members)
    const owners = members.filter(({ id }) => result[id].length > 0)
    const [{ fingerprint, shardCount }] = owners
    const alike = members.filter((each) => each.fingerprint === fingerprint && each.shardCount === shardCount)
    const lastStart = (some) => Math.max(...some.map(({ startedMs }) => startedMs))

    expect(Object.values(result).flat().sort()).toEqual(range(shardCount))
    expect(alike).toEqual(expect.arrayContaining(owners))
    expect(lastStart(alike)).toBe(lastStart(members))
    expect(assign(...members.toReversed())).toEqual(result)
  })
  fc.assert(property, RUNS)
})

test('of two claims to a shard, that of the later generation holds', () => {
  const late = member('a', { owned: [2, 3], generation: 2 })
  const early = member('b', { owned: [2, 3], generation: 1 })
  expect(assign(late, early)).toEqual({ a: [2, 3], b: [0, 1] })
})

test('jobs of one shard spread out as workers come, and move only to the one that comes', () => {
  const counts = { a: 0, b: 0, c: 0 }
  for (const job of range(90)) {
    let owner = 'a'
    for (const ids of ['ab', 'abc']) {
      const members = [...ids].map((id) => member(id, { shardCount: 1, owned: id === owner ? [0] : [] }))
      const [next] = [...assignShards(`job${job}`, members)].find(([, shards]) => shards.length > 0)
      expect([owner, ids.at(-1)]).toContain(next)
      owner = next
    }
    counts[owner]++
  }
  expect(Math.min(...Object.values(counts))).toBeGreaterThan(20)
})

test('a member that keeps its shard does so whoever joins, and the newest has it once that member is gone', () => {
  const lone = { shardCount: 1, keeps: true }
  const [old, standby] = [member('old', { ...lone, owned: [0] }), member('standby', lone)]
  const newer = member('newer', { ...lone, fingerprint: 'b', startedMs: 1 })
  expect(assign(old, standby, newer)).toEqual({ old: [0], standby: [], newer: [] })
  expect(assign(standby, newer)).toEqual({ standby: [], newer: [0] })
})

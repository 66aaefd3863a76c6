import { expect, test } from 'vitest'
import type { z as zod } from 'zod'
import type { MillraceError } from '../model/problem.ts'
import type { ProjectOperation } from './features.ts'
import { parseInput } from './input.ts'

const operation = {
  input: (z: typeof zod) => z.strictObject({ names: z.array(z.string()).optional() }),
} as unknown as ProjectOperation

function causesOf(input: unknown): string[] {
  try {
    parseInput(operation, input)
    return []
  } catch (error) {
    return (error as MillraceError).problems.map(({ cause }) => cause)
  }
}

test.each([1000, 1001, 5000])('a list of %i right items is taken whole', (length) => {
  const names = Array.from({ length }, String)
  expect(parseInput(operation, { names })).toEqual({ names })
})

test.each([0, 999, 1000, 2500, 4999])('the wrong item at %i of a long list is named', (at) => {
  const names: unknown[] = Array(5000).fill('name')
  expect(causesOf({ names: names.with(at, 1) })).toEqual([expect.stringContaining(String(at))])
})

test('a million wrong items, or many unknown keys, give twenty problems', () => {
  expect(causesOf({ names: Array(1_000_000).fill(1) })).toHaveLength(20)
  expect(causesOf(Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [`k${at}`, 1])))).toHaveLength(
    20,
  )
})

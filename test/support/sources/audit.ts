// What the captured streams must be like, whatever happened on the way.

import { isDeepStrictEqual } from 'node:util'
import { expect } from 'vitest'
import { groupBy } from '../../../src/model/group-by.ts'
import type { Row } from '../../../src/sources/capture/testing/site.ts'
import type { Captured } from './shop.ts'
import type { Tick } from './traffic.ts'

/** The stream adds up to the table. Gives only differences, as a diff of whole tables takes long. */
export function expectRows(messages: readonly Captured[], rows: readonly Row[]): void {
  const captured = new Map(messages.map(({ id, row }) => [id, row]))
  const stored = new Map(rows.map((row) => [row.id, row]))
  const pairs = [...new Set([...captured.keys(), ...stored.keys()])].map((id) => ({
    captured: captured.get(id) ?? null,
    stored: stored.get(id) ?? null,
  }))
  expect(pairs.filter((pair) => !isDeepStrictEqual(pair.captured, pair.stored)).slice(0, 5)).toEqual([])
}

/** A snapshot that began again would repeat keys, and a stale chunk would follow a change. */
export function expectReadOnce(messages: readonly Captured[]): void {
  const late = [...groupBy(messages, ({ id }) => id)].filter(([, own]) => own.findLastIndex(isRead) > 0)
  expect(
    late.map(([id]) => id),
    'keys that a snapshot gave after another message',
  ).toEqual([])
  expect(messages.some(isRead)).toBe(true)
}

/** Each transaction is in the stream once and in one piece, with its end marked. */
export function expectWholeTransactions(messages: readonly Captured[]): void {
  const ended = new Set<string | undefined>()
  const torn = messages.filter((message, at) => {
    const { transaction, isEnd } = message
    if (isRead(message)) return false
    const isRepeat = ended.has(transaction)
    if (isEnd) ended.add(transaction)
    return isRepeat || (!isEnd && messages[at + 1]?.transaction !== transaction)
  })
  expect(torn.slice(0, 5), 'messages of torn or repeated transactions').toEqual([])
}

/** From its first message on, each counter has every one of its ticks, once and in order. */
export function expectEveryTick(messages: readonly Captured[], ticks: readonly Tick[]): void {
  const known = new Set(ticks.map(({ n }) => n))
  for (const [id, own] of groupBy(messages, (message) => message.id)) {
    const values = own.map(({ row }) => row?.n as number)
    const [first = 0, ...later] = values
    expect(
      later.filter((n, at) => !(n > (values[at] as number))),
      `counter ${id} did not rise`,
    ).toEqual([])
    expect(
      later.filter((n) => known.has(n)),
      `counter ${id}`,
    ).toEqual(ticks.flatMap(({ n, ids }) => (n > first && ids.includes(id) ? n : [])))
  }
}

/** A new owner may publish the last commit to Kafka again. Changes that were captured again differ in their time. */
export function withoutRepublished(messages: readonly Captured[]): Captured[] {
  return [...new Map(messages.map((message) => [JSON.stringify(message), message])).values()]
}

function isRead({ op }: Captured): boolean {
  return op === 'r'
}

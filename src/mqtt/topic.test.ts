import { expect, test } from 'vitest'
import { covers, isTopicFilter, isTopicName, matches, parseSubscription } from './topic.ts'

/** Every text of one level up to `depth` levels, but the empty one. */
function allOf(levels: readonly string[], depth: number): string[] {
  const of = (left: number): string[] =>
    left === 1
      ? [...levels]
      : [...levels, ...levels.flatMap((level) => of(left - 1).map((rest) => `${level}/${rest}`))]
  return of(depth).filter((text) => text !== '')
}

const TOPICS = allOf(['', 'a', 'ab', '$a', 'z'], 4)
const FILTERS = allOf(['', 'a', 'ab', '$a', '+', '#'], 3).filter((filter) => !filter.includes('#/'))

function matchesByLevels(filter: string, topic: string): boolean {
  const match = ([wanted, ...wantedBelow]: string[], [level, ...below]: string[]): boolean => {
    if (wanted === '#') return true
    if (wanted === undefined || level === undefined) return wanted === level
    return (wanted === '+' || wanted === level) && match(wantedBelow, below)
  }
  return !(topic.startsWith('$') && /^[+#]/.test(filter)) && match(filter.split('/'), topic.split('/'))
}

test('every short filter matches the topics that a walk by levels does', () => {
  const wrong = FILTERS.flatMap((filter) =>
    TOPICS.filter((topic) => matches(filter, topic) !== matchesByLevels(filter, topic)).map((topic) => [
      filter,
      topic,
    ]),
  )
  expect(wrong).toEqual([])
})

test('a filter covers another exactly when it matches all of its topics', () => {
  const wrong = FILTERS.flatMap((inner) => {
    const topics = TOPICS.filter((topic) => matches(inner, topic))
    return FILTERS.filter(
      (outer) => covers(outer, inner) !== topics.every((topic) => matches(outer, topic)),
    ).map((outer) => [outer, inner])
  })
  expect(wrong).toEqual([])
})

test('tells names and filters from what is neither', () => {
  const names = ['a', '/', 'a b/ü', '$SYS/a', '😀', 'a'.repeat(65_535)]
  const neither = ['', 'a\0', '\ud83d', 'ü'.repeat(32_768), 'a+', '+a', '++', 'a#', '#/a', '#/', '##', '#\n']
  const all = [...names, '+', '#', '+/+/#', ...neither]
  expect(all.filter(isTopicName)).toEqual(names)
  expect(all.filter(isTopicFilter)).toEqual([...names, '+', '#', '+/+/#'])
})

test('reads shared subscriptions', () => {
  expect(parseSubscription('$share/g/a/#')).toEqual({ group: 'g', filter: 'a/#' })
  expect(parseSubscription('$shared/g')).toEqual({ group: undefined, filter: '$shared/g' })
  const bad = ['$share/g', '$share/g/', '$share//a', '$share/+/a', '$share/#', '$share/g/a#']
  expect(bad.filter(parseSubscription)).toEqual([])
})

import { expect, it } from 'vitest'
import { Dice } from '../../model/testing/dice.ts'
import { matches } from '../topic.ts'
import { FilterTree } from './filter-tree.ts'

it('finds the filters that match, as they come and go', () => {
  const dice = new Dice(1)
  const tree = new FilterTree<string>()
  const filters = new Set<string>()
  const levels = (...choices: string[]) => dice.list(1, 3, () => dice.pick(['a', '$b', '', ...choices]))
  for (let step = 0; step < 2000; step++) {
    const filter = [...levels('+').slice(dice.below(2)), ...(dice.chance(30) ? ['#'] : [])].join('/') || '#'
    if (filters.delete(filter)) tree.remove(filter, filter)
    else {
      filters.add(filter)
      tree.add(filter, filter)
    }
    const topic = levels('c').join('/') || 'a'
    expect(tree.matching(topic).sort(), topic).toEqual(
      [...filters].filter((one) => matches(one, topic)).sort(),
    )
  }
})

it('matches a topic of any depth', () => {
  const tree = new FilterTree<number>()
  tree.add('+/+/#', 1)
  expect(tree.matching('/'.repeat(65_535))).toEqual([1])
})

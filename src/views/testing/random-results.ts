import type { Dice } from '../../model/testing/dice.ts'
import type { ResultSettings } from '../definition/result-settings.ts'

const SCALAR_FIELDS = ['id', 'x', 'y', 'box.z', 'tags.0', 'version']

/** It keeps the stamp, by which the trials tell a HEAD record's versions apart. */
export function randomHeadSelect(dice: Dice): ResultSettings['select'] {
  return dice.chance(20) ? ['stamp', ...randomFields(dice)] : undefined
}

/** Without the stamp, many changes make no difference to a document. */
export function randomResult(dice: Dice, hasJoins: boolean): ResultSettings {
  if (dice.chance(45)) return { one: dice.chance(30) }
  const field = (): string => dice.pick(SCALAR_FIELDS)
  const keys = dice.list(1, 2, () => [field(), dice.pick(['asc', 'desc'])])
  const orderBy = dice.pick([undefined, field(), Object.fromEntries(keys), Object.fromEntries(keys)])
  const limit = dice.chance(45) ? 1 + dice.below(3) : undefined
  const form = dice.pick(
    hasJoins ? ['whole', 'select'] : ['whole', 'select', 'pluck', 'aggregate', 'aggregate'],
  )
  if (form === 'aggregate')
    return { orderBy, limit: dice.chance(50) ? limit : undefined, aggregate: randomAggregate(dice) }
  return {
    orderBy,
    limit,
    one: limit === undefined && dice.chance(30),
    select: form === 'select' ? randomFields(dice) : undefined,
    pluck: form === 'pluck' ? dice.pick([...SCALAR_FIELDS, 'box', 'tags']) : undefined,
  }
}

function randomFields(dice: Dice): (string | Record<string, string>)[] {
  const items = ['id', 'x', 'y', 'box.z', 'box.unit', 'a', { first: 'tags.0' }, { others: 'x', inner: 'box' }]
  return dice.shuffled<string | Record<string, string>>(items as string[]).slice(0, dice.below(4))
}

export function randomAggregate(dice: Dice): ResultSettings['aggregate'] {
  const measure = (): unknown =>
    dice.chance(15)
      ? 'count'
      : { [dice.pick(['count', 'sum', 'sum', 'avg', 'min', 'max'])]: dice.pick(SCALAR_FIELDS) }
  return Object.fromEntries(dice.list(1, 4, measure).map((each, index) => [`m${index}`, each as 'count']))
}

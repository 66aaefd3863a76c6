import type { Json, JsonObject } from '../../model/json.ts'
import type { Dice } from '../../model/testing/dice.ts'
import { randomScalar } from './random-history.ts'

const SCALAR_FIELDS = ['id', 'x', 'x', 'y', 'box.z', 'tags.0']
const COMPARISONS = ['$eq', '$ne', '$gt', '$gte', '$lt', '$lte']
const SIZES = ['$sizeEq', '$sizeNe', '$sizeGt', '$sizeGte', '$sizeLt', '$sizeLte']
const PATTERNS = ['^a', '[1b]$', 'B']

export function randomOn(dice: Dice): Record<string, string> {
  const pair = (): string[] => [dice.pick(SCALAR_FIELDS), dice.pick(SCALAR_FIELDS)]
  if (dice.chance(5)) return dice.pick<Record<string, string>>([{ tags: 'tags' }, { box: 'box' }])
  return Object.fromEntries(dice.list(1, dice.chance(25) ? 2 : 1, pair))
}

export function randomWhere(dice: Dice, depth = 1): JsonObject {
  if (depth > 0 && dice.chance(30))
    return { [dice.pick(['$and', '$or', '$nor'])]: dice.list(1, 2, () => randomWhere(dice, depth - 1)) }
  const test = dice.oneOf<Json>(
    () => ({ $ne: randomScalar(dice) }),
    () => ({ [dice.pick(COMPARISONS)]: 1 + dice.below(3) }),
    () => ({ $not: { [dice.pick(COMPARISONS)]: 1 + dice.below(3) } }),
    () => ({ [dice.pick(COMPARISONS)]: { $field: 'y' } }),
    () => ({ [dice.pick(['$in', '$nin'])]: [1, randomScalar(dice)] }),
    () => ({ $exists: dice.chance(80) }),
    () => ({ $not: dice.pick<Json>([{ $size: 1 }, { $regex: dice.pick(PATTERNS) }]) }),
  )
  return { [dice.pick(['x', 'y', 'box.z', 'tags'])]: test }
}

export function randomEdgeFilter(dice: Dice, depth = 2): Json {
  if (depth === 0 || dice.chance(55)) return dice.chance(75) ? acrossEdge(dice) : oneSided(dice)
  const inner = (): Json => randomEdgeFilter(dice, depth - 1)
  return dice.oneOf<Json>(
    () => ({ $and: dice.list(1, 3, inner) }),
    () => ({ $or: dice.list(1, 3, inner) }),
    () => ({ $or: dice.list(2, 4, inner) }),
    () => dice.pick<Json>([{ $not: inner() }, { $nor: inner() }, { $nor: [inner(), inner()] }]),
  )
}

function scalarPath(dice: Dice): Json {
  return dice
    .pick(SCALAR_FIELDS)
    .split('.')
    .map((step) => (step === '0' ? 0 : step))
}

function acrossEdge(dice: Dice): Json {
  const [local, foreign] = [{ local: scalarPath(dice) }, { foreign: scalarPath(dice) }]
  const test = (operators: string[], ...operands: Json[]): Json => ({
    [dice.pick(operators)]: dice.shuffled(operands),
  })
  return dice.oneOf(
    () => test(['$eq'], local, foreign),
    () => test(['$eq'], local, foreign),
    () => test(COMPARISONS, local, foreign),
    () => test(['$in', '$in', '$nin'], local, { foreign: ['tags'] }),
    () => test(['$contains', '$contains', '$ncontains'], { local: ['tags'] }, foreign),
    () => test(SIZES, local, { foreign: ['tags'] }),
  )
}

function oneSided(dice: Dice): Json {
  const side = dice.pick(['local', 'foreign', 'foreign'])
  const [field, tags] = [{ [side]: scalarPath(dice) }, { [side]: ['tags'] }]
  const memberships = side === 'local' ? ['$contains', '$ncontains'] : ['$in', '$nin']
  return dice.oneOf<Json>(
    () => ({ [dice.pick(['$eq', '$ne'])]: [field, randomScalar(dice)] }),
    () => ({ [dice.pick(COMPARISONS)]: dice.shuffled<Json>([field, dice.pick<Json>([1, 2, 3, 'a'])]) }),
    () => ({ [dice.pick(['$in', '$nin'])]: [field, [1, 2 + dice.below(2)]] }),
    () => ({ [dice.pick(memberships)]: [tags, 1 + dice.below(3)] }),
    () => ({ [dice.pick(SIZES)]: [tags, dice.below(3)] }),
    () => ({ $isArray: dice.pick([tags, field]) }),
    () => ({ $regex: [field, dice.pick(PATTERNS)] }),
    () => ({ $regexMatch: { input: field, regex: dice.pick(PATTERNS), options: 'i' } }),
    () => dice.chance(70),
  )
}

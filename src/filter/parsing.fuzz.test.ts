import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Json } from '../model/json.ts'
import type { Report } from '../model/problem.ts'
import { fieldName, json } from '../model/testing/arbitraries.ts'
import { fuzzing } from '../model/testing/fuzz.ts'
import { describeFilter, describePlan } from './describe.ts'
import { parseEdgeFilter } from './edge-filter.ts'
import { compile } from './evaluate.ts'
import { withInstants } from './instants.ts'
import { planJoin } from './plan.ts'
import type { Filter } from './syntax.ts'
import { edgeFilterSpec, record } from './testing/arbitraries.ts'
import { parseWhere } from './where.ts'

const NAMES =
  `a b a.0 b.a a..b local foreign input regex options $and $or $nor $not $eq $ne $gt $lte $in $nin $all $exists
  $size $elemMatch $regex $options $field $sizeGt $contains $isArray $regexMatch`.split(/\s+/)

const name = fc.oneof({ weight: 12, arbitrary: fc.constantFrom(...NAMES) }, fieldName)
const pattern = fc.string({ unit: fc.constantFrom(...'a([{\\^*?|)]}# ix', '(?<=', '(?<!'), maxLength: 5 })
const { spec } = fc.letrec<{ spec: Json; part: Json }>((tie) => ({
  spec: fc.array(fc.tuple(name, tie('part')), { minLength: 1, maxLength: 2 }).map(Object.fromEntries),
  part: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(json, name, pattern, edgeFilterSpec(0)),
    { weight: 3, arbitrary: tie('spec') },
    fc.array(tie('part'), { maxLength: 2 }),
  ),
}))

test.each<[string, (written: Json, report: Report) => Filter]>([
  ['where', (written, report) => parseWhere(written, 'foreign', report)],
  ['an edge filter', parseEdgeFilter],
])('anything written as %s can be planned and tested, and each fault has a fix', (_, parse) => {
  const names = { local: 'l', foreign: 'f' }
  const report: Report = ({ fix }) => expect(fix).toMatch(/\S/)
  fc.assert(
    fc.property(spec, record, record, (written, local, foreign) => {
      const filter = withInstants(parse(written, report), (_side, [first]) => first === 'b', report)
      expect(describeFilter(filter, names) + describePlan(planJoin(filter), names)).not.toContain('undefined')
      expect(compile(filter)(local, foreign)).toBeTypeOf('boolean')
    }),
    fuzzing(300),
  )
})

// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the variables of project files

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { folderWith } from '../compat/farm-data/testing/config-files.ts'
import { expandVariables } from '../connections/environment.ts'
import { fuzzing } from '../model/testing/fuzz.ts'
import { byteSize, duration } from '../model/units.ts'
import { describeBlueprint } from './blueprint.ts'
import { loadFile, loadSettings } from './load.ts'
import { outcomeOf, withSlips } from './testing/slips.ts'

const TEXT = readFileSync(
  new URL('../../test/formats/project/embedded/millrace.yaml', import.meta.url),
  'utf8',
)
  .replace('${RATES_URL}', 'https://rates.invalid')
  .replace('${CARD_FIELD}', 'tier')
const CLUSTER = {
  log: {
    type: 'kafka',
    brokers: 'kafka.invalid',
    tls: { verify: 'none' },
    topics: { orders: { name: 'o' } },
  },
  store: { type: 'mongodb', url: 'mongodb://mongo.invalid', cacheSize: '1GiB' },
  limits: { messageSize: '1MiB', nesting: 10 },
}

test('settings with slips are planned, or refused with their places', async () => {
  const settings = fc.oneof(withSlips(parse(TEXT)), withSlips({ ...parse(TEXT), ...CLUSTER }))
  const outcomes = new Set<string>()
  await fc.assert(
    fc.asyncProperty(settings, async (written) => {
      outcomes.add(
        await outcomeOf(loadSettings(written).then(({ blueprint }) => describeBlueprint(blueprint))),
      )
    }),
    fuzzing(40),
  )
  expect([...outcomes].sort()).toEqual(['ok', 'refused'])
})

test('a project file with slips of the pen is loaded, or refused with its places', async () => {
  const file = join(folderWith({}), 'millrace.yaml')
  const marks = [
    ...'{}[]:,"\'&*!|>#-?\n\t \ufeff',
    '',
    '${',
    '${UNSET_IN_TESTS}',
    '<<: ',
    '---\n',
    '&a ',
    '*a ',
  ]
  const slip = fc.tuple(fc.noBias(fc.nat(TEXT.length)), fc.nat(8), fc.constantFrom(...marks))
  await fc.assert(
    fc.asyncProperty(fc.array(slip, { minLength: 1, maxLength: 3 }), async (slips) => {
      const edit = (text: string, [at, cut, mark]) => text.slice(0, at) + mark + text.slice(at + cut)
      writeFileSync(file, slips.reduce(edit, TEXT))
      expect(await outcomeOf(loadFile(file))).toMatch(/ok|refused/)
    }),
    fuzzing(15),
  )
})

test('variables are filled in once, whatever their values and the text around them hold', () => {
  const tricky = fc.string({ unit: fc.constantFrom('$', '{', '}', 'A', '&', '1', '${B}', '$${') })
  const piece = fc.oneof(
    fc.constantFrom('A', 'B').map((name) => ({ name })),
    // A "$" before a reference would escape it.
    tricky.map((text) => ({ plain: `${text}.` })),
  )
  fc.assert(
    fc.property(fc.array(piece), fc.record({ A: tricky, B: tricky }), (pieces, values) => {
      const written = pieces
        .map(({ name, plain }) => plain?.split('${').join('$${') ?? `\${${name}}`)
        .join('')
      const problems: unknown[] = []
      const { value } = expandVariables(
        { [written]: written },
        (name) => values[name],
        (problem) => problems.push(problem),
      )
      expect(value).toEqual({ [written]: pieces.map(({ name, plain }) => plain ?? values[name]).join('') })
      expect(problems).toEqual([])
    }),
    fuzzing(200),
  )
})

test.each([
  ['duration', duration, { ms: 1n, s: 1000n, m: 60_000n, h: 3_600_000n, d: 86_400_000n, w: 604_800_000n }],
  ['size', byteSize, { B: 1n, kB: 1000n, MB: 10n ** 6n, KiB: 1024n, MiB: 2n ** 20n, GiB: 2n ** 30n }],
])('a %s is what whole numbers make of it, and other text is refused', (_, schema, units) => {
  const amounts = fc.tuple(fc.bigInt(0n, 10n ** 8n), fc.constantFrom(...Object.entries(units)))
  fc.assert(
    fc.property(
      amounts,
      fc.string({ unit: fc.constantFrom(...'-+e,x_\n'), minLength: 1 }),
      ([thousandths, [unit, worth]], junk) => {
        const amount = `${thousandths / 1000n}.${String(thousandths % 1000n).padStart(3, '0')}`
        const exact = Number(thousandths * worth) / 1000
        expect(Math.abs(schema.parse(amount + unit) - exact)).toBeLessThan(0.6)
        for (const text of [amount, junk + amount + unit, amount + junk + unit, amount + unit + junk])
          expect(schema.safeParse(text).success).toBe(false)
      },
    ),
    fuzzing(100),
  )
})

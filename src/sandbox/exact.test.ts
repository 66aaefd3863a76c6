import fc from 'fast-check'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { numberFrom } from '../model/exact-number.ts'
import { parseJson, stringifyJson } from '../model/json.ts'
import { json, numberText } from '../model/testing/arbitraries.ts'
import { openRig, type Rig } from './testing/rig.ts'

const BIG = '9007199254740993'
const LONG = '0.12345678901234567890'
const SAMPLES = { seed: 1, numRuns: 1000 }

let rig: Rig
beforeAll(async () => {
  rig = await openRig(`export default (input, kit) => {
    if (input.startsWith('return')) return Function(input)()
    const values = [kit.parse(input), JSON.parse(input), JSON.parse(input, (_, value) => value)]
    const kind = values[0] instanceof ExactNumber ? 'exact' : typeof values[0]
    const texts = [kit.stringify(values[0]), JSON.stringify(values[1], null, 2), JSON.stringify(values[2], (_, value) => value)]
    return '["' + kind + '",' + texts + ']'
  }`)
})
afterAll(() => rig.sandbox.close())

async function roundTrips(texts: string[]) {
  return (await rig.run(texts)).map((outcome) => parseJson(outcome as string) as unknown[])
}

test('any value survives being read and written, in each way', async () => {
  const texts = fc.sample(json, SAMPLES).map(stringifyJson)
  texts.push(`{"__proto__":${BIG},"a":{"__proto__":{"text":"1"}},"${BIG}":"\\"${BIG}\\\\","toJSON":${LONG}}`)
  const results = await roundTrips(texts)
  expect(results.map((result) => result.slice(1).map(stringifyJson))).toEqual(
    texts.map((text) => Array(3).fill(stringifyJson(parseJson(text)))),
  )
})

test('a number keeps its value however it is spelt, and is a double wherever that is safe', async () => {
  const doubles = fc.sample(fc.double({ noNaN: true, noDefaultInfinity: true }), SAMPLES).map(String)
  const edges = ['9007199254740991', '9007199254740992', `-${BIG}`, `${BIG}.0`, '1e21', '1e400', '1e-400']
  const texts = [...fc.sample(numberText, SAMPLES), ...doubles, ...edges]
  const expected = texts.map((text) => {
    const value = parseJson(stringifyJson(numberFrom(text)))
    const isBig = /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text))
    return [isBig ? 'bigint' : typeof value === 'number' ? 'number' : 'exact', value, value, value]
  })
  expect(await roundTrips(texts)).toEqual(expected)
})

test('an integer too long for a bigint is exact all the same', async () => {
  const text = '7'.repeat(20_000)
  expect(await roundTrips([text])).toEqual([['exact', ...Array(3).fill(numberFrom(text))]])
})

test.each([
  [
    `JSON.parse('[${BIG},${LONG},1]', (name, value) => name ? typeof value : value)`,
    '["bigint","object","number"]',
  ],
  [`JSON.parse('{"a":${BIG},"b":1}', (name, value) => name === 'b' ? undefined : value)`, `{"a":${BIG}}`],
  [
    `JSON.stringify({ a: 1n, b: 2 }, (_, value) => typeof value === 'bigint' ? 'n' + value : value)`,
    '{"a":"n1","b":2}',
  ],
  [`JSON.stringify([1], (name, value) => name ? new ExactNumber('${LONG}') : value)`, `[${LONG}]`],
  [`JSON.stringify({ a: ${BIG}n, b: 2 }, ['a'], 1)`, `{\n "a": ${BIG}\n}`],
  [`[{ toJSON: () => ${BIG}n }]`, `[${BIG}]`],
  [`[{ toJSON: () => new ExactNumber('${LONG}') }, { text: '1' }]`, `[${LONG},{"text":"1"}]`],
  [`({ toJSON: () => [JSON.stringify(1n), 2n.toJSON() + ' EUR', 3n] })`, '["1","2 EUR",3]'],
  [
    `[new ExactNumber('${LONG}')].flatMap((n) => [n.text, String(n), n * 1])`,
    `["${LONG}","${LONG}",0.12345678901234568]`,
  ],
  ['[NaN, Infinity, undefined]', '[null,null,null]'],
])('%s gives %s', async (expression, text) => {
  expect(await rig.run([`return ${expression}`])).toEqual([text])
})

test.each([
  `JSON.parse('{${BIG}:1}')`,
  `JSON.parse('[0${BIG}]')`,
  `JSON.parse('[${BIG},]')`,
  `JSON.parse('"${BIG}')`,
  `new ExactNumber('1,"a":2')`,
  'new ExactNumber(NaN)',
  `Object.assign(Object.create(ExactNumber.prototype), { text: '1]' })`,
])('%s is refused', async (expression) => {
  expect(await rig.run([`return ${expression}`])).toEqual([
    expect.objectContaining({ kind: 'thrown', cause: expect.stringMatching(/^SyntaxError/) }),
  ])
})

test.each([
  `1n.toJSON(name) + ' EUR'`,
  `'EUR ' + 1n.toJSON(name)`,
  `'"' + 1n.toJSON(name)`,
  '({ [1n.toJSON(name)]: 1 })',
])('a toJSON that gives %s fails, and writes no broken JSON', async (expression) => {
  expect(await rig.run([`return [{ toJSON: (name) => ${expression} }]`])).toEqual([
    expect.objectContaining({ kind: 'thrown', cause: expect.stringContaining('Use String(number).') }),
  ])
})

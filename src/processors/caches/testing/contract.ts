import { describe, expect, test } from 'vitest'
import { parseJson } from '../../../model/json.ts'
import { type Cache, CacheError } from '../cache.ts'

/** No two of these are equal. Each serves as a key and as a value. */
const DISTINCT = [
  ...['null', 'true', 'false', '0', '1', '-1', '0.1', '1e400', '1e-400', '1e30', '1e7000'],
  ...['9007199254740992', '9007199254740993', '9223372036854775807', '9223372036854775808'],
  ...['0.1000000000000000055511151231257827', `1.${'0'.repeat(50)}1`, `1.${'0'.repeat(50)}2`],
  ...[
    '""',
    '"1"',
    '"a"',
    '"A"',
    '"a "',
    '"null"',
    '"[1]"',
    '"$value"',
    '"é"',
    '"e\\u0301"',
    '"\\ufeffa"',
    '"😀"',
  ],
  ...['"a\\u0000"', '"a\\u0000b"', '"\\ud800"', '"\\ud801"', '"\\ufffd"', '"{\\"a\\":1}"'],
  ...['[]', '[1]', '[[1]]', '[1,2]', '[2,1]', '[null]', '{}', '{"":1}', '{"a":1}', '{"a":"1"}', '{"a":[1]}'],
  ...[
    '{"a":null}',
    '{"a.b":1}',
    '{"a":{"b":1}}',
    '{"$x":1}',
    '{"$gt":""}',
    '{"a":{"$ne":null}}',
    '{"a\\u0000":1}',
  ],
  ...['{"$ref":"c","$id":1}', '{"a":[{"$id":1,"$ref":"c"}]}', '{"$numberLong":"1"}', '{"_id":[1]}'],
  ...['{"__proto__":{"a":1}}', '{"constructor":1,"toJSON":2,"toBSON":3}', '{"_bsontype":"Long"}'],
  '{"n":[12345678901234567890.123456789,-9007199254740993,4294967296]}',
]

const EQUAL_KEYS = [
  ['1', '1.0'],
  ['0', '-0'],
  ['1e2', '100'],
  ['9007199254740993', '9007199254740993.00'],
  ['"a"', '"\\u0061"'],
  ['{"a":1,"b":{"c":2,"d":3}}', '{ "b": {"d":3.0,"c":2}, "a":1 }'],
  ['[{"$a":1,"b":2}]', '[{"b":2.0,"$a":1}]'],
] as const

/** What the script would see of a call that must fail. */
export async function failureOf(call: Promise<unknown>) {
  const error = await call.then(
    () => new Error('The call did not fail'),
    (thrown) => thrown,
  )
  if (!(error instanceof CacheError)) throw error
  return { cause: error.cause, payload: error.payload && parseJson(error.payload) }
}

/** What every cache that can be written promises. `open` gives an empty one, which the suite closes. */
export function cacheContract(open: () => Promise<Cache>): void {
  const check = (name: string, run: (cache: Required<Cache>) => Promise<void>) =>
    test(name, async () => {
      const cache = await open()
      await run(cache as Required<Cache>).finally(() => cache.close?.())
    })

  describe('the contract of a cache', () => {
    check('counts versions from 1, and from 1 again after a delete', async (cache) => {
      expect(await cache.get('"k"')).toBeUndefined()
      expect(await cache.set('"k"', '{"a":1}')).toBe(1)
      expect(await cache.get('"k"')).toEqual({ value: '{"a":1}', v: 1 })
      expect(await cache.update('"k"', '{"b":2}', 1)).toBe(2)
      expect(await cache.update('"k"', '{"b":2}', 2)).toBe(3)
      expect(await cache.get('"k"')).toEqual({ value: '{"b":2}', v: 3 })
      expect(await cache.delete('"k"')).toBe('{"b":2}')
      expect(await cache.get('"k"')).toBeUndefined()
      expect(await cache.delete('"k"')).toBeUndefined()
      expect(await cache.set('"k"', 'null')).toBe(1)
      expect(await cache.delete('"k"')).toBe('null')
    })

    check(
      'refuses a write that would lose another, tells what is there, and changes nothing',
      async (cache) => {
        expect(await failureOf(cache.update('"k"', '0', 1))).toEqual({
          cause: 'NotFound',
          payload: undefined,
        })
        await cache.set('"k"', '"first"')
        await cache.update('"k"', '[9007199254740993]', 1)
        const payload = parseJson('{"value":[9007199254740993],"v":2}')
        expect(await failureOf(cache.set('"k"', '0'))).toEqual({ cause: 'AlreadyExists', payload })
        for (const v of [-1, 0, 1, 3])
          expect(await failureOf(cache.update('"k"', '0', v))).toEqual({
            cause: 'ConcurrentModification',
            payload,
          })
        expect(await cache.get('"k"')).toEqual({ value: '[9007199254740993]', v: 2 })
      },
    )

    check('tells all different keys apart, and keeps each value exactly', async (cache) => {
      for (const text of DISTINCT) await cache.set(text, text)
      for (const text of DISTINCT)
        expect(parseJson((await cache.get(text))?.value ?? '"missing"'), text).toEqual(parseJson(text))
    })

    check('takes equal keys for one, however they are spelt', async (cache) => {
      for (const [key, twin] of EQUAL_KEYS) {
        await cache.set(key, '1')
        expect(await cache.update(twin, '2', 1), twin).toBe(2)
        expect(await cache.delete(twin), twin).toBe('2')
      }
    })

    check('replaces a value whole, with its fields in their order', async (cache) => {
      const deep = `${'['.repeat(300)}${']'.repeat(300)}`
      await cache.set('1', '{"old":true}')
      for (const [at, value] of ['{"z":1,"a":2}', '{"$z":1}', '"$v"', deep, 'null'].entries()) {
        const v = await cache.update('1', value, at + 1)
        expect(await cache.get('1')).toEqual({ value, v })
      }
    })

    check('blames the request for a key or a value that is too large, and goes on', async (cache) => {
      const text = (length: number) => `"${'x'.repeat(length)}"`
      expect((await failureOf(cache.get(text(2 ** 17)))).cause).toBe('Unhandled')
      expect((await failureOf(cache.set('1', text(2 ** 24)))).cause).toBe('Unhandled')
      expect(await cache.get('1')).toBeUndefined()
      expect(await cache.set(text(1000), '1')).toBe(1)
    })
  })
}

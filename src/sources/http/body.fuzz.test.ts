import fc from 'fast-check'
import { expect, test } from 'vitest'
import { damage } from '../../connections/testing/damage.ts'
import { MillraceError } from '../../model/problem.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { readBody } from './body.ts'
import { httpSourceSettings } from './settings.ts'

const url = 'http://127.0.0.1/'
const FORMS = [
  { own: {}, write: (list, gap) => JSON.stringify(list, null, gap), read: JSON.parse },
  {
    own: { records: 'a.b' },
    write: (list, gap) => JSON.stringify({ b: [0], a: { 'x"]': '[', b: list } }, null, gap),
    read: (text) => JSON.parse(text).a.b,
  },
  {
    own: { format: 'ndjson' },
    write: (list, gap) => list.map((item) => JSON.stringify(item)).join(`\r\n${gap}`),
    read: (text) => text.split(/[\r\n]/).flatMap((line) => (line.trim() ? [JSON.parse(line)] : [])),
  },
].map((form) => ({ ...form, settings: httpSourceSettings.parse({ type: 'http', url, ...form.own }) }))

test('a page has the records that JSON.parse finds, or fails as a whole', () => {
  const list = fc.array(fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }), { maxLength: 4 })
  const property = fc.property(
    list,
    fc.constantFrom(...FORMS),
    fc.constantFrom('', '\t', '\n '),
    damage,
    (items, { settings, write, read }, gap, spoil) => {
      const recordsOf = (body: Buffer) =>
        readBody({ url: new URL(url), headers: new Headers(), body }, settings, ['id']).records.map(
          ({ text }) => JSON.parse(text),
        )
      const whole = Buffer.from(write(items, gap))
      expect(recordsOf(whole)).toEqual(read(whole.toString()))
      const damaged = spoil(whole)
      let records: unknown[]
      try {
        records = recordsOf(damaged)
      } catch (error) {
        return void expect(error).toBeInstanceOf(MillraceError)
      }
      // Such bytes may be taken for UTF-16.
      if (!damaged.includes(0) && damaged[0] < 0xfe) expect(records).toEqual(read(damaged.toString().trim()))
    },
  )
  fc.assert(property, fuzzing(300))
})

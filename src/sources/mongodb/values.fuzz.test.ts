import fc from 'fast-check'
import { BSON } from 'mongodb'
import { expect, test } from 'vitest'
import { damage } from '../../connections/testing/damage.ts'
import { isJson } from '../../model/json.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { asElement } from './elements.ts'
import { recordText } from './values.ts'

const textOf = (bytes: Buffer) => recordText(asElement(bytes), () => true)

test("the driver's BSON reads back, and once damaged gives JSON or an error", () => {
  const text = fc.string({ unit: 'grapheme' })
  const record = fc.dictionary(text, fc.jsonValue({ maxDepth: 3, stringUnit: 'grapheme' }), { maxKeys: 4 })
  const property = fc.property(record, damage, (value, spoil) => {
    const bytes = Buffer.from(BSON.serialize(value))
    expect(JSON.stringify(JSON.parse(textOf(bytes)))).toBe(JSON.stringify(value))
    let damaged = 'null'
    try {
      damaged = textOf(spoil(bytes))
    } catch (error) {
      expect(String(error)).toMatch(/BSON|out of range|outside buffer/)
    }
    expect(isJson(damaged), damaged).toBe(true)
  })
  fc.assert(property, fuzzing(200))
})

test('a length that leads backwards is refused', () => {
  const bytes = Buffer.from(BSON.serialize({ a: 'text' }))
  bytes.writeInt32LE(-7, 7)
  expect(() => textOf(bytes)).toThrow('BSON')
})

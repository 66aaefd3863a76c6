import fc from 'fast-check'
import { Temporal } from 'temporal-polyfill'
import { expect, test } from 'vitest'
import { normalizeInstant } from '../model/instant.ts'
import { isJson, stringifyJson } from '../model/json.ts'
import { json } from '../model/testing/arbitraries.ts'
import { fuzzing } from '../model/testing/fuzz.ts'
import { attempt, mutated } from '../model/testing/mutated.ts'
import { instantFromEpoch, instantReadings } from './dates.ts'
import { unwrap } from './debezium.ts'
import { isJsonNumber, numberReadings } from './numbers.ts'

const date = fc.date({ min: new Date('1000-01-01'), max: new Date('9999-12-30'), noInvalidDate: true })
const inUtc = (instant: Temporal.Instant): string => instant.toString({ fractionalSecondDigits: 6 })

test('an ISO time is the instant that Temporal finds', () => {
  const zone = fc.constantFrom('Z', '+05:30', '-1100', '+01')
  const times = fc.tuple(date, zone).map(([time, offset]) => time.toISOString().replace('Z', offset))
  fc.assert(
    fc.property(mutated(times, [...'0123569-:.,+ T']), (text) => {
      const ours = normalizeInstant(text)
      const theirs = attempt(() => inUtc(Temporal.Instant.from(text.replace(/ (?=[Z+-])/, ''))))
      // Temporal has no more than nine fractional digits, and needs a zone.
      if (ours && /[T ].*(Z|[+-][\d:]+)$/.test(text) && !/[.,]\d{10}/.test(text)) expect(ours).toBe(theirs)
      if (/^\d{4}-\d\d-\d\dT\d\d:\d\d:[0-5]\d\.\d{3}Z$/.test(text)) expect(ours).toBe(theirs)
    }),
    fuzzing(500),
  )
})

test('a count since 1970 is the instant that Temporal finds', () => {
  fc.assert(
    fc.property(fc.bigInt(-(10n ** 16n), 10n ** 17n), (micros) => {
      expect(instantFromEpoch(String(micros), 'us')).toBe(inUtc(new Temporal.Instant(micros * 1000n)))
    }),
    fuzzing(200),
  )
})

test('a time that Intl spells is read back, and a slip in it gives real instants or none', () => {
  const formats = (['short', 'long'] as const).flatMap((month) =>
    ['en-US', 'en-GB'].map(
      (locale) =>
        new Intl.DateTimeFormat(locale, {
          ...{ timeZone: 'UTC', year: 'numeric', month, day: 'numeric' },
          ...{ hour: 'numeric', minute: '2-digit', second: '2-digit' },
        }),
    ),
  )
  const cases = fc.tuple(date, fc.constantFrom(...formats)).chain(([time, format]) => {
    const spelt = format.format(time)
    return fc.tuple(fc.constant(time), fc.constant(spelt), mutated(fc.constant(spelt), [...'0139/.-:, ap']))
  })
  fc.assert(
    fc.property(cases, ([time, spelt, slipped]) => {
      expect(instantReadings(spelt, undefined)).toEqual([`${time.toISOString().slice(0, 19)}.000000Z`])
      for (const each of instantReadings(slipped, undefined))
        expect(inUtc(Temporal.Instant.from(each))).toBe(each)
    }),
    fuzzing(200),
  )
})

test('a number that Intl spells is read back, and a slip in it gives JSON numbers or none', () => {
  const marks = {
    'en-US': '.',
    'en-IN': '.',
    'de-CH': '.',
    'de-DE': ',',
    'fr-FR': ',',
    'sv-SE': ',',
  } as const
  const spellings = Object.entries(marks).map(
    ([locale, mark]) => [new Intl.NumberFormat(locale, { minimumFractionDigits: 2 }), mark] as const,
  )
  const cases = fc.tuple(fc.integer(), fc.constantFrom(...spellings)).chain(([cents, [format, mark]]) => {
    const spelt = format.format(cents / 100)
    return fc.tuple(fc.constant({ cents, mark, spelt }), mutated(fc.constant(spelt), [...'01.,-+()e ']))
  })
  fc.assert(
    fc.property(cases, ([{ cents, mark, spelt }, slipped]) => {
      expect(numberReadings(spelt, mark)).toEqual([(cents / 100).toFixed(2)])
      expect(numberReadings(slipped, undefined).filter((each) => !isJsonNumber(each))).toEqual([])
    }),
    fuzzing(300),
  )
})

test('any value under any Debezium schema stays JSON', () => {
  const name = fc.constantFrom(
    ...['Decimal', 'Date', 'Time', 'Timestamp'].map((type) => `org.apache.kafka.connect.data.${type}`),
    ...['MicroTime', 'NanoTimestamp', 'ZonedTimestamp'].map((type) => `io.debezium.time.${type}`),
    ...['Json', 'VariableScaleDecimal'].map((type) => `io.debezium.data.${type}`),
  )
  const scale = fc.oneof(json, fc.integer(), fc.nat(5))
  const typed = fc.record({ name, parameters: fc.record({ scale }) })
  const bytes = fc.oneof(fc.base64String(), fc.constantFrom('A=', 'AA', 'A', '=='))
  const value = fc.oneof(
    json,
    fc.bigInt(-(10n ** 20n), 10n ** 20n),
    bytes,
    fc.record({ value: bytes, scale }),
  )
  fc.assert(
    fc.property(fc.oneof({ weight: 8, arbitrary: typed }, json), value, (own, one) => {
      const schema = {
        fields: [
          { ...(own as object), field: 'a' },
          { field: 'b', items: own },
        ],
      }
      const text = stringifyJson({ schema, payload: { a: one, b: [one] } })
      expect(unwrap(text, JSON.parse(text))).toSatisfy(isJson)
    }),
    fuzzing(300),
  )
})

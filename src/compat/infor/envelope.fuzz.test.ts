import fc from 'fast-check'
import { expect, test } from 'vitest'
import { damage } from '../../connections/testing/damage.ts'
import { MillraceError } from '../../model/problem.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { Catalog } from '../../streams/catalog.ts'
import { streamsSettings } from '../../streams/settings.ts'
import { eventIn, parseEnvelope } from './envelope.ts'

test('a message gives its payload, and once spoilt gives one or is refused', () => {
  const catalog = new Catalog(streamsSettings.parse({ things: { key: 'id' } }), [], [])
  const read = (message: Buffer) => eventIn(parseEnvelope(message), catalog)
  const field = fc.constantFrom('objectName', 'correlationId', 'fromLogicalId', 'payload')
  const property = fc.property(
    fc.uint8Array({ minLength: 1 }),
    fc.constantFrom('base64', 'base64url'),
    field,
    fc.jsonValue({ maxDepth: 1 }),
    damage,
    (bytes, alphabet, name, value, spoil) => {
      const content = Buffer.from(bytes)
      const envelope = {
        objectName: 'things',
        fromLogicalId: 'lid://acme.wms.one',
        payload: content.toString(alphabet),
      }
      const whole = Buffer.from(JSON.stringify(envelope))
      expect(read(whole).content).toEqual(content)
      for (const message of [spoil(whole), Buffer.from(JSON.stringify({ ...envelope, [name]: value }))]) {
        let outcome: unknown
        try {
          outcome = read(message).stream
        } catch (error) {
          outcome = error instanceof MillraceError ? error.kind : error
        }
        expect(outcome).toBeOneOf(['things', 'usage'])
      }
    },
  )
  fc.assert(property, fuzzing(200))
})

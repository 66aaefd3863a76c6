import { expect, test } from 'vitest'
import { limitsSettings } from '../../model/limits.ts'
import { Dice } from '../../model/testing/dice.ts'
import { Effects } from '../../runtime/stage.ts'
import { NO_KEYS } from '../../streams/keys.ts'
import { create, TablesRig } from '../testing/rig.ts'
import { Outlet } from './outlet.ts'
import { streamOf } from './stream.ts'

const PAYLOADS = [
  'null',
  '7',
  '"a b"',
  'é'.repeat(600),
  'x'.repeat(300),
  '{ "a": 1.0 }',
  '[[[1]]]',
  '[[[[1]]]]',
  '\0',
]

test.each([['id'], ['source_payload'], ['m', 'id'], ['M'], ['topic']].map((key) => [key]))(
  'a record that is spared the gate fares as it would there, under the key %j',
  async (key) => {
    const dice = new Dice(key.length)
    const engine = await new TablesRig().open()
    const table = await create(engine, 't', { fields: [{ name: 'm', type: 'variant' }] })
    const values = () =>
      Object.entries({ source_payload: dice.pick(PAYLOADS), m: dice.pick([null, 1, '1', { a: 1 }]) })
    for (const topic of ['a', undefined]) await engine.intake.insert('t', dice.list(50, 50, values), topic)
    const limits = limitsSettings.parse({ messageSize: '1700B', nesting: 4 })
    const [quick, gated] = [undefined, ['id']].map((variation) => {
      const effects = new Effects()
      const outlet = new Outlet({ ...streamOf('s', key, table.fields), variation }, limits, NO_KEYS)
      outlet.send(table, engine.reader.page(table, { recordsMax: 100 }), effects)
      return effects
    })
    expect(quick).toEqual(gated)
    expect(quick.turnedAway.length).toBeGreaterThan(0)
    expect(quick.messages.length > 0).toBe(key[0] !== 'M')
  },
)

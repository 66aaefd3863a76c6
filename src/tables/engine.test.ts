import { expect, test } from 'vitest'
import { create, insert, recordsIn, TablesRig } from './testing/rig.ts'

test('a record comes back as it was inserted', async () => {
  const engine = await new TablesRig().open()
  await create(engine, 'readings', { fields: [{ name: 'rpm', type: 'integer' }] })
  expect(await insert(engine, 'readings', { source_payload: { a: 1 }, rpm: 3 }, {})).toEqual([1, 2])
  expect(recordsIn(engine, 'readings')).toMatchObject([
    { id: 1, source_payload: { a: 1 }, rpm: 3, error: false },
    { id: 2 },
  ])
})

import { createHmac } from 'node:crypto'
import { expect, it } from 'vitest'
import { ProcessorRig } from '../testing/rig.ts'

it('keeps a view behind all steps right, across a restart and a mended schema', async () => {
  const rig = new ProcessorRig(
    undefined,
    {
      where: { open: true },
      validate: 'person.yaml',
      pick: ['card', 'pin', 'age'],
      mask: { card: { keepLast: 2 }, pin: null },
      hash: ['mail'],
      hashKey: 'hush',
      rename: { mail: 'who', v: 'version' },
    },
    { streams: { in: { key: 'mail', variation: 'v' } }, views: { people: { from: 'out' } } },
  )
  rig.write('person.yaml', 'properties: { age: { minimum: 18 } }')
  const who = (mail) => createHmac('sha256', 'hush').update(mail).digest('hex')
  const documents = async () => {
    await rig.idle()
    const latest = new Map((await rig.read('people')).map(({ key, payload }) => [key.who, payload?.after]))
    return [...latest.values()].filter(Boolean)
  }
  const person = (mail, v, rest) => ({ mail, v, open: true, ...rest })
  await rig.send([
    person('ann', 1, { card: '1234', pin: 7, note: 'x' }),
    person('bo', 1),
    person('cy', 1, { age: 17 }),
  ])
  const ann = { who: who('ann'), version: 1, card: '****34', pin: '****' }
  expect(await documents()).toEqual(expect.arrayContaining([ann, { who: who('bo'), version: 1 }]))
  expect(await rig.queued()).toMatchObject([
    { group: 'Data validation', reason: expect.stringContaining('"age" must be >= 18') },
  ])

  await rig.stop()
  rig.write('person.yaml', 'properties: { age: { minimum: 16 } }')
  await rig.send([person('bo', 3, { open: false }), person('bo', 2)])
  await rig.idle()
  await rig.call((millrace) => millrace.replay({ all: true }))
  expect(await documents()).toEqual([ann, { who: who('cy'), version: 1, age: 17 }])
})

it.each([
  [{ mask: { card: { keepLats: 4 } } }, /millrace\.yaml:1:\d+ unknown-key: .*\n.*"keepLast"/],
  [{ drop: 'pin' }, /expected a list/],
  [{ validate: 5 }, /expected a JSON Schema/],
  [{ validate: 'none.json' }, /millrace\.yaml:1:\d+ no-schema/],
  [{ drop: ['id'] }, /millrace\.yaml:1:\d+ key-field/],
])('check refuses %j', async (steps, problem) => {
  await expect(new ProcessorRig(undefined, steps).check()).rejects.toThrow(problem)
})

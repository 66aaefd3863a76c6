import { expect, test } from 'vitest'
import { Dice } from '../../model/testing/dice.ts'
import { SERVICES } from '../topics.ts'
import { ImportRig, ids } from './testing/rig.ts'

test.each([1, 2, 3])('with commits that fail, every record is accounted for once (seed %i)', async (seed) => {
  const dice = new Dice(seed)
  const rig = await ImportRig.open({
    entry: [{ source: 'crm', where: { points: { $gte: 5 } } }],
    audience: { fields: { points: 'integer' } },
  })
  const rows: { email: string; points: string }[] = []
  await rig.runtime.setPaused(SERVICES.imports, true)
  for (let round = 0; round < 5; round++) {
    const own = ids(1 + dice.below(round === 2 ? 6000 : 40), rows.length).map((email) => ({
      email,
      points: dice.below(50) === 0 ? 'x' : String(dice.below(10)),
    }))
    rows.push(...own)
    if (round % 2 === 1)
      await rig.send('STREAMING_IMPORT', ...own.map((data) => ({ entrySourceId: 'crm', data })))
    else await rig.import(`email,points\n${own.map(({ email, points }) => `${email},${points}`).join('\n')}`)
  }
  let failures = 3
  rig.intercept(async (content, owner) => {
    if (content.messages.length === 0 || dice.chance(30) || failures === 0) return owner.commit(content)
    failures--
    if (dice.chance(50)) await owner.commit(content)
    throw new Error('crash')
  })
  await rig.runtime.setPaused(SERVICES.imports, false)
  await rig.finish()
  expect(failures).toBeLessThan(3)
  const emailsOf = (holds: (points: string) => boolean) =>
    rows.flatMap(({ email, points }) => (holds(points) ? email : [])).sort()
  expect((await rig.ids()).sort()).toEqual(emailsOf((points) => Number(points) >= 5))
  expect((await rig.errors()).map(({ message }) => JSON.parse(message).email).sort()).toEqual(
    emailsOf((points) => points === 'x'),
  )
  expect(new Set((await rig.list('audienceImports')).map(({ status }) => status))).toEqual(
    new Set(['mapped']),
  )
})

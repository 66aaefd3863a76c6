import { expect, onTestFinished, test } from 'vitest'
import { ProjectRig } from '../testing/rig.ts'
import { openSite } from './testing/site.ts'

test('collections that appear, are replaced and are dropped while Millrace is down', async () => {
  const site = await openSite()
  onTestFinished(() => site.remove())
  const { db } = site
  const items = db.collection('items')
  const rig = ProjectRig.on(site.settings, { tables: [{ name: 'items', without: ['secret'] }] })
  const afterCatchUp = async () => {
    await rig.catchUp()
    return (await rig.current('items')).map(({ text }) => text).sort()
  }
  expect(await afterCatchUp()).toEqual([])

  await items.insertMany([{ _id: 1, secret: 1 }, { _id: { a: 1 } }])
  expect(await afterCatchUp()).toEqual(['{"_id":1}', '{"_id":{"a":1}}'])
  expect((await rig.messages('items'))[0].source).toMatchObject({ db: db.databaseName, collection: 'items' })

  await items.aggregate([{ $match: { _id: 1 } }, { $set: { added: true } }, { $out: 'items' }]).toArray()
  expect(await afterCatchUp()).toEqual(['{"_id":1,"added":true}'])

  await db.dropDatabase()
  expect(await afterCatchUp()).toEqual([])

  await items.insertOne({ _id: 2 })
  expect(await afterCatchUp()).toEqual(['{"_id":2}'])
})

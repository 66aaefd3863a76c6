import { describe, expect, test } from 'vitest'
import { Archive } from './archive.ts'
import { eraseImported } from './erase.ts'
import { importOperations } from './operations.ts'
import { CALL, CRM, CRM_FILE, ImportRig, people } from './testing/rig.ts'

const DAY_MS = 86_400_000

describe('the archive', () => {
  test('shows records raw or cleaned, masked and paged', async () => {
    const rig = await ImportRig.open(CRM)
    await rig.import(CRM_FILE)
    await rig.send('STREAMING_IMPORT', { entrySourceId: 'crm', data: { Mail: ' e ', code: 1 } })
    const records = async (input: object) =>
      (await rig.list('audienceArchive', input)).map(({ record }) => record)
    const rows = [
      { Mail: 'Ada@x.io', Points: '1200', Code: '****' },
      { Mail: 'bob@x.io', Points: '5', Code: '****' },
      { Mail: 'cy@x.io', Points: '2000', Code: '****' },
    ]
    expect(await records({})).toEqual([...rows, '****', { Mail: ' e ', code: '****' }])
    expect(await records({ state: 'cleaned' })).toEqual([...rows, { Mail: 'e', code: '****' }])
    expect(await records({ source: 'welcome' })).toEqual([])
  })

  test('is fetched again, whole or in part, under the current definition', async () => {
    const rig = await ImportRig.open(CRM)
    await rig.import(CRM_FILE)
    await rig.send('STREAMING_IMPORT', { entrySourceId: 'crm', data: { Mail: 'e' } })
    await rig.publish('other', { entry: [{ source: 'crm', map: { email: 'mail' } }] })
    const fetched = async (input: object) => {
      const before = (await rig.ids('other')).length
      await importOperations.fetchAudience.run(rig, { name: 'other', ...input }, CALL)
      await rig.finish()
      return [(await rig.ids('other')).slice(before), (await rig.errors('other')).length]
    }
    expect(await fetched({ count: 2 })).toEqual([['ada@x.io', 'bob@x.io'], 0])
    expect(await fetched({ state: 'CLEANED' })).toEqual([['ada@x.io', 'bob@x.io', 'cy@x.io', 'e'], 0])
    expect(await fetched({ state: 'RAW' })).toEqual([['ada@x.io', 'bob@x.io', 'cy@x.io', 'e'], 1])
    expect(await rig.ids()).toEqual(['ada@x.io'])
  })

  test('forgets a person, also where their record was rejected', async () => {
    const rig = await ImportRig.open(CRM)
    await rig.import(CRM_FILE)
    await rig.send('STREAMING_IMPORT', {
      entrySourceId: 'shop',
      data: [{ email: 'cy@x.io' }, { email: 'lucy@x.io' }],
    })
    const listed = (await rig.journeys.roster()).require('welcome')
    expect(await eraseImported(rig.runtime, listed, 'CY@x.io')).toBe(3)
    expect(await eraseImported(rig.runtime, listed, 'di@x.io')).toBe(1)
    expect((await rig.list('audienceArchive')).map(({ line }) => line)).toEqual([2, 3])
    expect(JSON.stringify(await rig.errors()).match(/\w+@x\.io/g)).toEqual(['lucy@x.io'])
  })

  test('drops a batch once the retention has passed', async () => {
    const rig = await ImportRig.open({}, { retention: '2d' })
    await rig.import(people(1500))
    rig.base.clock.advance(DAY_MS)
    const { batches } = await rig.import(people(1))
    rig.base.clock.advance(DAY_MS)
    const [old] = await rig.list('audienceImports')
    await rig.finish()
    expect((await rig.list('audienceImports')).map(({ id }) => id)).toEqual(batches)
    expect(await (await Archive.open(rig.runtime.storage.store)).chunk(String(old?.id), 1)).toEqual([])
  })
})

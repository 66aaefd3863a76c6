import { describe, expect, test } from 'vitest'
import { readAll } from '../../storage/testing/messages.ts'
import { SERVICES } from '../topics.ts'
import { CRM, ImportRig, ids, people } from './testing/rig.ts'

describe('messages', () => {
  test('are read in any letter case, with data as JSON or text, for each open journey of the source', async () => {
    const rig = await ImportRig.open({ entry: [{ source: 'crm' }] })
    await rig.publish('other', { entry: [{ source: 'crm', map: { email: 'id' } }] })
    await rig.publish('over', { entry: [{ source: 'crm' }] }, { state: 'COMPLETED' })
    await rig.send(
      'STREAMING_IMPORT',
      { entrySourceID: 'crm', DATA: '{"email":"a","id":1}' },
      { entrysourceid: 'crm', data: [{ email: 'b', id: 2 }] },
      { entrySourceId: 'crm', journeyID: 'other', data: { id: 3 } },
    )
    expect([await rig.ids(), await rig.ids('other'), await rig.errors()]).toEqual([
      ['a', 'b'],
      ['1', '2', '3'],
      [],
    ])
    expect((await rig.payloads('DATA_MAP'))[0]).toMatchObject({
      entrySourceId: 'crm',
      entrySourceType: 'REST',
      numRecords: 2,
    })
    expect((await rig.payloads('JOURNEY_EVENTS'))[0]).toMatchObject({ id: 'welcome', state: 'MAPPED' })
  })

  test('that are bad are queued with masked values hidden, and stop nothing', async () => {
    const rig = await ImportRig.open(CRM)
    await rig.publish('other', { entry: [{ source: 'till' }] })
    await rig.send(
      'STREAMING_IMPORT',
      { entrySourceId: 'shop', data: '{"email":"early","code":4711}' },
      { entrySourceId: 'crm', data: '{"code":4711' },
      { data: { code: 4711 } },
      [4711],
      { entrySourceId: 'welcome', data: { email: 'fine' } },
    )
    await rig.send(
      'RAW_DATA_FETCH',
      { entrySourceId: 'crm', state: 'COOKED' },
      { entrySourceId: 'crm', numberRecords: -1 },
    )
    await rig.send('BATCH_IMPORT', { entrySourceId: 'crm', batchId: '../x' }, { entrySourceId: 'crm' })
    const errors = await rig.errors(SERVICES.imports)
    expect(
      errors.map(
        ({ reason }) =>
          /entry source|data|entrySourceId|payload|state|numberRecords|batchId/.exec(reason)?.[0],
      ),
    ).toEqual([
      'entry source',
      'data',
      'entrySourceId',
      'payload',
      'state',
      'numberRecords',
      'batchId',
      'data',
    ])
    expect(errors.map(({ message, reason }) => message + reason).join()).not.toContain('4711')
    await rig.publish('welcome', { entry: [{ source: 'shop' }] })
    await rig.replay()
    expect(await rig.ids()).toEqual(['fine', 'early'])
  })

  test('for a journey that is over are rejected under its name', async () => {
    const rig = await ImportRig.open()
    await rig.publish('welcome', {}, { state: 'COMPLETED' })
    await rig.send('STREAMING_IMPORT', { entrySourceId: 'welcome', data: { email: 'late' } })
    expect(await rig.errors('welcome')).toMatchObject([{ reason: expect.stringContaining('is COMPLETED') }])
  })

  test.each(['DATA_MAP', 'JOURNEY_CACHE'])(
    'of %s that a broker refuses have their records queued',
    async (topic) => {
      const rig = await ImportRig.open(CRM)
      let isRefusing = true
      rig.intercept(async (content, owner) => {
        const refused = content.messages.filter(({ stream }) => isRefusing && stream === topic)
        await owner.commit({
          ...content,
          messages: content.messages.filter((each) => !refused.includes(each)),
        })
        return refused.map((message) => ({ message, reason: 'too large.' }))
      })
      await rig.import('Mail,Points,Code\na,1200,4711\n')
      await rig.finish()
      expect(await rig.errors('welcome')).toMatchObject([
        { reason: 'too large.', message: expect.stringContaining('****') },
      ])
      expect(await rig.list('audienceImports')).toMatchObject([{ status: 'mapped' }])
      isRefusing = false
      await rig.replay()
      expect(await rig.entrants()).toEqual([
        { audienceId: 'a', record: { email: 'a', points: 1200, pin: 4711 } },
      ])
    },
  )

  test('that a broker repeats count once', async () => {
    const rig = await ImportRig.open()
    await rig.import(people(2))
    await rig.journeys.write(await readAll(rig.runtime.storage.log, ['BATCH_IMPORT', 'DATA_MAP']))
    await rig.reopen()
    await rig.finish()
    expect(await rig.ids()).toEqual(ids(2))
  })
})

test('a streamed record needs no source while there is only one', async () => {
  const rig = await ImportRig.open({ entry: [{ source: 'crm' }] })
  await rig.publish('other', {})
  await rig.send('STREAMING_IMPORT', { entrySourceType: 'REST', data: { email: 'a' } })
  await rig.finish()
  await rig.publish('other', { entry: [{ source: 'shop' }] })
  await rig.send('STREAMING_IMPORT', { entrySourceType: 'REST', data: { email: 'b' } })
  await rig.finish()
  expect([await rig.ids(), await rig.ids('other')]).toEqual([['a'], []])
  expect((await rig.errors()).map(({ reason }) => reason)).toEqual([
    expect.stringContaining('entrySourceId is missing'),
  ])
})

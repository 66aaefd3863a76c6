import { gzipSync } from 'node:zlib'
import { describe, expect, test, vi } from 'vitest'
import { stringifyJson } from '../../model/json.ts'
import { whyUneditable } from '../../runtime/edit.ts'
import { until } from '../../runtime/testing/rig.ts'
import { JourneyRig } from '../testing/rig.ts'
import { SERVICES } from '../topics.ts'
import { Archive } from './archive.ts'
import { CRM, CRM_FILE, ImportRig, ids, people } from './testing/rig.ts'

async function batchCount({ runtime }: ImportRig): Promise<number> {
  let count = 0
  for await (const _ of (await Archive.open(runtime.storage.store)).batches()) count++
  return count
}

describe('a file', () => {
  test('is cleaned, with its columns typed as `send` types them', async () => {
    const rig = await ImportRig.open({ audience: { fields: { price: 'string', sum: 'decimal' } } })
    await rig.import(
      'EMAIL;points;zip;phone;vip;note;big;price;sum\n a@x.io ;1,5;007;+391;true; hi ;9007199254740993;12,50;1.234\nb@x.io;2;123;+392;FALSE; ;1;3;2,5\n',
    )
    expect((await rig.entrants()).map(({ record }) => stringifyJson(record))).toEqual([
      '{"price":"12,50","sum":1234,"email":"a@x.io","points":1.5,"zip":"007","phone":"+391","vip":true,"note":"hi","big":9007199254740993}',
      '{"price":"3","sum":2.5,"email":"b@x.io","points":2,"zip":"123","phone":"+392","vip":false,"note":null,"big":1}',
    ])
  })

  test.each([
    ['TSV', 'email\tn\na\t1\nb\t2\n'],
    ['JSON', '[{"email":" a ","n":1},\n{"email":"b","n":2}]'],
    ['gzipped NDJSON', gzipSync('{"email":"a","n":1}\n{"email":"b","n":2}\n')],
  ])('may be %s', async (_, content) => {
    const rig = await ImportRig.open()
    await rig.import(content)
    expect((await rig.entrants()).map(({ record }) => record)).toEqual([
      { email: 'a', n: 1 },
      { email: 'b', n: 2 },
    ])
  })

  test('has its rejections told, queued without masked values, and replayed by the current definition', async () => {
    const rig = await ImportRig.open(CRM)
    const result = await rig.import(CRM_FILE)
    const errors = await rig.errors('welcome')
    for (const entry of errors)
      expect(whyUneditable(entry, rig.runtime.stages)).toMatch(/send the (corrected )?record/i)
    expect(result).toMatchObject({ accepted: 1, skipped: 1, rejected: [{ line: 4 }, { line: 5 }] })
    expect(errors.map(({ file, line, reason }) => ({ file, line, reason })).reverse()).toEqual(
      result.rejected,
    )
    expect(errors.map(({ message }) => message)).toEqual([
      '****',
      '{"Mail":"cy@x.io","Points":"2000","Code":"****"}',
    ])
    const faults = await rig.payloads('JOURNEY_ENGINE_ERRORS')
    expect(faults).toMatchObject([{ id: 'welcome', state: 'MEDIUM', category: SERVICES.imports }])
    expect(JSON.stringify([result, faults])).not.toContain('47x3')
    expect(await rig.list('audienceImports')).toMatchObject([
      { source: 'crm', status: 'mapped', records: 4, accepted: 1, skipped: 1, rejected: 2 },
    ])

    expect(await rig.replay()).toMatchObject({ replayed: 0, failed: 2 })
    await rig.publish('welcome', { ...CRM, audience: { fields: { points: { required: true } } } })
    expect(await rig.replay()).toMatchObject({ replayed: 1, failed: 1 })
    expect(await rig.entrants()).toEqual([
      { audienceId: 'ada@x.io', record: { email: 'Ada@x.io', points: 1200, pin: 4711 } },
      { audienceId: 'cy@x.io', record: { email: 'cy@x.io', points: 2000, pin: '47x3' } },
    ])
  })

  test.each([
    ['cut-short', gzipSync(people(3000)).subarray(0, -20)],
    ['cut-short', '[{"email":"a"},{"email":"b"}'],
    ['no-id-column', 'mail,points\na,1\n'],
  ])('that is of no use (%s) enters nobody, and leaves nothing', async (code, content) => {
    const rig = await ImportRig.open()
    await expect(rig.import(content)).rejects.toThrow(code)
    await rig.finish()
    expect([await rig.ids(), await batchCount(rig)]).toEqual([[], 0])
  })

  test.each(['write', 'settle'] as const)(
    'enters once if the command dies at its %s and is run again',
    async (step) => {
      const rig = await ImportRig.open()
      vi.spyOn(rig.journeys, step).mockRejectedValueOnce(new Error('killed'))
      await expect(rig.import(people(3))).rejects.toThrow('killed')
      await rig.reopen()
      expect(await rig.import(people(3))).toMatchObject({
        accepted: 3,
        warnings: [{ code: 'resumed-import' }],
      })
      expect([await rig.ids(), await batchCount(rig)]).toEqual([ids(3), 1])
      await rig.import(people(3))
      expect(await rig.ids()).toEqual([...ids(3), ...ids(3)])
    },
  )

  test('is refused for an unknown source or a journey that is over, and taken by a paused one', async () => {
    const rig = await ImportRig.open(CRM)
    await expect(rig.import(CRM_FILE, { source: 'cmr' })).rejects.toThrow('Did you mean "crm"?')
    await rig.publish('welcome', {}, { state: 'STOPPED' })
    await expect(rig.import(people(1))).rejects.toThrow('is STOPPED')
    await rig.publish('welcome', {}, { state: 'PAUSED' })
    await rig.import(people(1))
    expect(await rig.ids()).toEqual(ids(1))
  })
})

describe('a large import', () => {
  async function stalled(): Promise<ImportRig> {
    const rig = await ImportRig.open()
    await rig.runtime.setPaused(SERVICES.engine, true)
    await rig.runtime.start()
    await rig.import(people(18_000))
    await until(async () => Number((await rig.list('audienceImports'))[0]?.accepted) >= 12_000)
    await rig.finish()
    return rig
  }

  test('waits for the engine, lets a live record pass, and goes on after a restart', async () => {
    const rig = await stalled()
    await rig.send('STREAMING_IMPORT', { journeyId: 'welcome', data: { email: 'live' } })
    expect(await rig.list('audienceImports')).toMatchObject([{ status: 'imported' }, { status: 'mapped' }])
    await rig.reopen()
    await rig.runtime.setPaused(SERVICES.engine, false)
    await rig.finish()
    const entered = await rig.ids()
    expect(entered.indexOf('live')).toBeLessThanOrEqual(16_000)
    expect(entered.filter((id) => id !== 'live').join()).toBe(ids(18_000).join())
  })

  test('becomes one entry of the queue when its journey stops, and can be replayed', async () => {
    const rig = await stalled()
    await rig.publish('welcome', {}, { state: 'STOPPED' })
    await rig.runtime.setPaused(SERVICES.engine, false)
    await rig.finish()
    const left = 18_000 - (await rig.ids()).length
    expect((await rig.errors('welcome')).map(({ message }) => Number.parseInt(message, 10) * 1000)).toEqual([
      left,
    ])
    await rig.publish('welcome', {})
    await rig.replay()
    await rig.finish()
    expect((await rig.ids()).join()).toBe(ids(18_000).join())
  })
})

test('an import before the first run publishes the journey, and its people go through it', async () => {
  const steps = {
    rich: { split: [{ where: { points: { $gte: 1000 } }, next: 'out' }] },
    out: { emit: { stream: 'rich' } },
  }
  const rig = new JourneyRig({
    streams: { rich: { key: 'email' } },
    journeys: { welcome: { audience: { id: 'email' }, steps } },
  })
  const records = [
    { email: 'a', points: 1200 },
    { email: 'b', points: 5 },
    { email: 'a', points: 1300 },
  ]
  expect(await rig.call((millrace) => millrace.importAudience({ name: 'welcome', records }))).toMatchObject({
    accepted: 3,
  })
  await rig.start()
  expect((await rig.read('rich')).map(({ after }) => after)).toEqual([records[0]])
})

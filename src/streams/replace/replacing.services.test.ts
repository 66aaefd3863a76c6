import { expect, onTestFinished, test } from 'vitest'
import { systemClock as clock } from '../../model/clock.ts'
import { limitsSettings } from '../../model/limits.ts'
import { ReplayQueue } from '../../runtime/replay-queue.ts'
import { PairedStorage } from '../../storage/paired/paired-storage.ts'
import { ServerSite } from '../../storage/testing/server-site.ts'
import { Catalog } from '../catalog.ts'
import { streamsSettings } from '../settings.ts'
import { type ReadMessage, Streams } from '../streams.ts'

test('on Kafka, each delete goes to the partition of its record, whoever wrote that', async () => {
  const site = new ServerSite('embedded', { partitions: 5 })
  const storage = new PairedStorage(await site.halves())
  onTestFinished(async () => {
    await storage.close()
    await site.remove()
  })
  const streams = new Streams({
    catalog: new Catalog(streamsSettings.parse({ things: { key: 'id' } }), [], []),
    runtime: { storage, clock, queue: await ReplayQueue.open(storage.store, clock) },
    limits: limitsSettings.parse({}),
    isOpenLog: true,
  })
  const replace = (...ids: number[]) =>
    streams.sendValues(
      'things',
      ids.map((id) => ({ id })),
      { replace: true },
    )
  expect(await replace(1, 2)).toMatchObject({ accepted: 2, deleted: 0, warnings: [] })

  const schema = '{"type":"struct","fields":[{"type":"int32","field":"id"}]}'
  const keys = ['{"id":3.0}', '{ "id": 4 }', `{"schema":${schema},"payload":{"id":5}}`, '{"id":6.00}']
  const messages = keys.map((key, at) => ({
    stream: 'things',
    key,
    payload: `{"op":"c","after":{"id":${at + 3}}}`,
  }))
  // A transaction ends with a marker, which takes an offset and is no message.
  const owner = await storage.claim('other', 0)
  await owner.recover()
  await owner.commit({
    writes: [],
    messages: [...messages, { stream: 'things', key: 'junk', payload: 'junk' }],
  })
  await owner.release()
  expect(await replace(1, 6)).toMatchObject({ deleted: 4, warnings: [] })
  expect(await replace(1, 6)).toMatchObject({ deleted: 0 })

  const all: ReadMessage[] = []
  for await (const batch of streams.follow('things', { follow: false })) all.push(...batch)
  const placesOf = (op: string) =>
    all
      .filter(({ payload }) => payload?.includes(`"op":"${op}"`))
      .map(({ key, partition }) => `${key} ${partition}`)
  expect(placesOf('d')).toHaveLength(4)
  expect(placesOf('c')).toEqual(expect.arrayContaining(placesOf('d')))
})

import { expect, onTestFinished, test } from 'vitest'
import { systemClock as clock } from '../../model/clock.ts'
import { silentLogger as logger } from '../../model/logger.ts'
import { Runtime } from '../../runtime/runtime.ts'
import { PairedStorage } from '../../storage/paired/paired-storage.ts'
import { ServerSite } from '../../storage/testing/server-site.ts'
import { csv, FolderRig } from './testing/rig.ts'

test('on Kafka and MongoDB, the next worker takes only the new file, and deletes what it lacks', async () => {
  const site = new ServerSite('mongodb')
  onTestFinished(() => site.remove())
  const rig = await FolderRig.open({ key: 'id' }, { settle: '0s', replace: true })
  const work = async (expected: number[]) => {
    const storage = new PairedStorage(await site.halves())
    const tasks = [{ ...rig.source, kind: 'source' }]
    const runtime = await Runtime.open({
      storage,
      clock,
      logger,
      stages: [],
      tasks,
      streams: [{ name: 'drop' }],
    })
    try {
      rig.storage = storage
      await runtime.start()
      await runtime.idle()
      // The last commit of the worker before may be sent again.
      expect(new Set(await rig.ids())).toEqual(new Set(expected))
      return (await runtime.status()).stages[0]?.counts
    } finally {
      await runtime.close()
      await storage.close()
    }
  }
  rig.write('a', csv(1, 2, 3))
  await work([1, 2, 3])
  rig.write('b', csv(3, 4))
  expect(await work([1, 2, 3, 4, -1, -2])).toMatchObject({ files: 2, received: 5, deleted: 2 })
})

import { expect, test, vi } from 'vitest'
import { MessagesRefused } from '../../storage/storage.ts'
import { Rig } from '../../streams/testing/rig.ts'
import { streamingIngestion } from './streaming.ts'

async function answer(rig: Rig, payloads: string[]) {
  const messages = payloads.map((payload, index) => {
    const envelope = {
      objectName: 'things',
      correlationId: `c-${index}`,
      fromLogicalId: 'lid://acme.wms.one',
    }
    return Buffer.from(JSON.stringify({ ...envelope, payload: btoa(payload) }))
  })
  const { replies, failure } = await streamingIngestion(rig.streams, 1000).answer(messages)
  return { replies: replies.map((reply) => JSON.parse(reply)), failure }
}

test('messages share one commit and one sync', async () => {
  const rig = await Rig.open({ key: 'id' })
  const [commit, flush] = [vi.spyOn(rig.runtime.storage, 'commit'), vi.spyOn(rig.runtime.storage, 'flush')]
  const { replies } = await answer(rig, ['{"id":1}', 'nope', '{"id":2}'])
  expect(replies.map(({ result }) => result)).toEqual(['OK', 'error', 'OK'])
  expect([commit.mock.calls.length, flush.mock.calls.length]).toEqual([1, 1])
})

test.each(['commit', 'flush'] as const)('nothing is OK if the %s fails', async (call) => {
  const rig = await Rig.open({ key: 'id' })
  vi.spyOn(rig.runtime.storage, call).mockRejectedValueOnce(new Error('the disk is full'))
  const { replies, failure } = await answer(rig, ['{"id":1}', '', '{"id":2}'])
  expect(replies.map(({ code }) => code)).toEqual(['not-stored', 'bad-payload', 'not-stored'])
  expect([replies[0].message, failure]).toEqual([expect.stringContaining('disk is full'), expect.any(Error)])
})

test('a record that a broker refuses fails its own message only', async () => {
  const rig = await Rig.open({ key: 'id' })
  vi.spyOn(rig.runtime.storage, 'commit').mockImplementationOnce(async ({ messages }) => {
    throw new MessagesRefused(messages.slice(1).map((message) => ({ message, reason: 'too large.' })))
  })
  const { replies } = await answer(rig, ['{"id":1}', '{"id":2}'])
  expect(replies).toMatchObject([{ result: 'OK' }, { code: 'rejected', accepted: 0 }])
  expect(await rig.queue()).toMatchObject([{ file: 'lid://acme.wms.one#c-1', reason: 'too large.' }])
})

test('a stream without a key keeps the record, to be replayed once it has one', async () => {
  const rig = await Rig.open({})
  const { replies } = await answer(rig, ['{"id":1}'])
  expect(replies).toMatchObject([{ code: 'rejected', rejected: [{ group: 'Schema' }] }])
})

test('a reply lists the first rejected records, and the queue has all', async () => {
  const rig = await Rig.open({ key: 'id' })
  const { replies } = await answer(rig, ['nope\n'.repeat(30)])
  expect([replies[0].rejected.length, replies[0].rejectedCount]).toEqual([20, 30])
  expect(await rig.queue()).toHaveLength(30)
})

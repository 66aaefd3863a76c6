import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { trimFully } from '../../storage/testing/messages.ts'
import { Rig } from '../testing/rig.ts'

const KEYED = { key: 'id' }
const REPLACE = { replace: true }

interface Change {
  readonly op: string
  readonly before?: { id: unknown; v?: number }
  readonly after?: { id: unknown; v?: number }
}

/** The records that a view would show, by the rules of docs/views.md. */
async function shown(rig: Rig, { variation = '', tombstones = '' } = {}): Promise<Map<unknown, unknown>> {
  const [records, versions] = [new Map(), new Map()]
  for (const { key, payload } of await rig.messages()) {
    if (payload === null && tombstones !== 'delete') continue
    const { id } = JSON.parse(key)
    const { op, before, after }: Change = JSON.parse(payload ?? '{"op":"d"}')
    const [version, stored = -1] = [(after ?? before)?.v, versions.get(id)]
    if (variation && version !== undefined && (op === 'd' ? version < stored : version <= stored)) continue
    versions.set(id, version ?? stored)
    if (op === 'd') records.delete(id)
    else records.set(id, after)
  }
  return records
}

async function withThree(settings: object = KEYED): Promise<Rig> {
  const rig = await Rig.open(settings)
  await rig.send('id,v\n1,1\n2,1\n3,1\n')
  return rig
}

const id = fc.constantFrom('1', '1.0', '"1"', '2', '2e0', '3', '4')
const v = fc.integer({ min: 1, max: 5 })
const row = fc.tuple(id, v).map(([id, v]) => `{"id":${id},"v":${v}}`)
const record = fc.oneof(
  { arbitrary: row, weight: 3 },
  row.map((text) => `{"op":"d","before":${text}}`),
  id.map((id) => `{"op":"d","before":{"id":${id}}}`),
  id.map((id) => `{"key":{"id":${id}},"payload":null}`),
)

test.each([
  {},
  { variation: 'v' },
  { tombstones: 'delete' },
  { variation: 'v', tombstones: 'delete' },
] as const)('deletes just what a view would still show beside the file, with %j', async (rules) => {
  const round = fc.tuple(fc.array(record, { maxLength: 8 }), fc.array(row, { maxLength: 3 }))
  const property = fc.asyncProperty(fc.array(round, { minLength: 3, maxLength: 6 }), async (rounds) => {
    const rig = await Rig.open({ ...KEYED, ...rules })
    for (const [history, file] of rounds) {
      await rig.send(history.join('\n'))
      const named = new Set(file.map((text) => JSON.parse(text).id))
      const lacking = [...(await shown(rig, rules)).keys()].filter((id) => !named.has(id))
      const { deleted } = await rig.send(`[${file}]`, 'all.json', REPLACE)
      expect(deleted).toBe(lacking.length)
      expect([...(await shown(rig, rules)).keys()].filter((id) => !named.has(id))).toEqual([])
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 8 })
})

test('a delete keeps the spelling of its key, and carries the exact variation', async () => {
  const rig = await Rig.open({ key: ['b', 'a'], variation: 'meta.v' })
  await rig.send('{"key":{"a":1.0,"b":"x"},"payload":{"op":"c","after":{"meta":{"v":9007199254740993}}}}')
  await rig.send('[]', undefined, REPLACE)
  expect((await rig.lines())[1]).toBe(
    '{"key":{"a":1.0,"b":"x"},"payload":{"op":"d","before":{"a":1,"b":"x","meta":{"v":9007199254740993}},"after":null}}',
  )
})

test('several files are one whole, of more keys than a batch holds', async () => {
  const rig = await Rig.open(KEYED)
  await rig.streams.sendValues(
    'things',
    Array.from({ length: 9000 }, (_, id) => ({ id })),
  )
  const uploads = ['id,x\n7,\n', '{"id":8999}'].map((text) => ({ content: Buffer.from(text) }))
  expect(await rig.streams.send('things', uploads, REPLACE)).toMatchObject({ accepted: 2, deleted: 8998 })
  expect([...(await shown(rig)).keys()]).toEqual([7, 8999])
})

test.each([
  ['a bad record', 'id,v\n1,2\n,2\n'],
  ['cut gzip', gzipSync('id,v\n1,2\n').subarray(0, -4)],
  ['a cut array', '[{"id":1}'],
])('%s deletes nothing, and says so', async (_, content) => {
  const rig = await withThree()
  const result = await rig.send(content, undefined, REPLACE)
  expect(result).toMatchObject({ rejectedCount: 1, deleted: 0, warnings: [{ code: 'not-replaced' }] })
  expect((await shown(rig)).size).toBe(3)
})

test('a failure or an interruption deletes nothing', async () => {
  const rig = await withThree()
  const send = (second: Uint8Array | AsyncIterable<Uint8Array>, signal?: AbortSignal) =>
    rig.streams.send('things', [{ content: Buffer.from('{"id":1}') }, { content: second }], {
      ...REPLACE,
      signal,
    })
  const stop = new AbortController()
  async function* thatEnds(end: () => void) {
    yield Buffer.from('{"id":1}\n')
    end()
  }
  await expect(send(Buffer.from(''))).rejects.toThrow('replace-empty')
  await expect(send(gzipSync('\ufeff\r\n'))).rejects.toThrow('replace-empty')
  await expect(rig.send(' '.repeat(70_000), 'a.json', REPLACE)).rejects.toThrow('replace-empty')
  await expect(rig.streams.send('things', [], REPLACE)).rejects.toThrow('replace-empty')
  await expect(send(Buffer.from('code,v\n1,1\n'))).rejects.toThrow('no-key-column')
  await expect(send(thatEnds(() => expect.unreachable('reset')))).rejects.toThrow('reset')
  await expect(
    send(
      thatEnds(() => stop.abort()),
      stop.signal,
    ),
  ).rejects.toThrow('aborted')
  expect((await shown(rig)).size).toBe(3)
})

test('a header without rows deletes all', async () => {
  const rig = await withThree()
  expect(await rig.send('id,v\n', 'a.csv', REPLACE)).toMatchObject({ accepted: 0, deleted: 3 })
})

test('a keyless stream is refused before anything is taken', async () => {
  const rig = await Rig.open({ keyless: true })
  await expect(rig.send('{"id":1}', undefined, REPLACE)).rejects.toThrow('replace-keyless')
  expect(await rig.lines()).toEqual([])
})

test('what somebody sends while the file is read stays', async () => {
  const rig = await withThree()
  async function* content() {
    await rig.send('{"id":2,"v":2}\n{"id":4,"v":1}')
    yield Buffer.from('{"id":1,"v":1}')
  }
  expect(await rig.streams.send('things', [{ content: content() }], REPLACE)).toMatchObject({ deleted: 1 })
  expect([...(await shown(rig)).keys()]).toEqual([1, 2, 4])
})

test.each([{}, { variation: 'v' }])(
  'so does what slips in just before our own commits, with %j',
  async (rules) => {
    const rig = await withThree({ ...KEYED, ...rules })
    const { storage } = rig.runtime
    const commit = storage.commit.bind(storage)
    const rivals = ['{"id":2,"v":2}', '{"id":2,"v":3}']
    vi.spyOn(storage, 'commit').mockImplementation(async (batch) => {
      if (batch.messages[0]?.headers?.replace && rivals.length > 0) await rig.send(rivals.shift() as string)
      return commit(batch)
    })
    await rig.send('{"id":1,"v":1}', undefined, REPLACE)
    const last = { id: 2, v: 'variation' in rules ? 2 : 3 }
    expect([...(await shown(rig, rules)).values()]).toEqual([{ id: 1, v: 1 }, last])
  },
)

test('history that retention has dropped is pointed out', async () => {
  const rig = await withThree()
  const { log } = rig.runtime.storage
  const retention = { keepMs: 1, compact: false }
  await trimFully(log, { stream: 'things', retention, readers: [], nowMs: Date.now() + 1000 })
  await rig.send('{"id":4}')
  const result = await rig.send('{"id":1}', undefined, REPLACE)
  expect(result).toMatchObject({ deleted: 1, warnings: [{ code: 'history-dropped' }] })
})

import { PassThrough } from 'node:stream'
import { describe, expect, it, vi } from 'vitest'
import { defaultStream } from '../model/stream.ts'
import { Rig } from './testing/rig.ts'

const KEYED = { key: 'id' }

function rows(count: number): { id: number }[] {
  return Array.from({ length: count }, (_, id) => ({ id }))
}

describe('send', () => {
  it('queues bad records with their place, and takes the others', async () => {
    const rig = await Rig.open(KEYED, { limits: { messageSize: '2KiB' } })
    const lines = ['{"id":1}', '{"id":', '{"no":2}', `{"id":3,"s":"${'x'.repeat(9000)}"}`, '{"id":4}']
    expect(await rig.send(lines.join('\n'), 'a.ndjson')).toMatchObject({ accepted: 2, rejectedCount: 3 })
    expect(await rig.records()).toEqual(['{"id":1}', '{"id":4}'])
    expect(await rig.queue()).toMatchObject([
      { stage: 'things', file: 'a.ndjson', line: 2, group: 'Discard only', message: '{"id":' },
      { line: 3, group: 'Data validation', message: '{"no":2}' },
      { line: 4, group: 'Discard only', message: `${lines[3]?.slice(0, 1024)}…` },
    ])
  })

  it('keeps order across batches, and lists only the first thousand rejections', async () => {
    const rig = await Rig.open(KEYED)
    const result = await rig.streams.sendValues(
      'things',
      rows(10_000).map((row) => (row.id % 5 ? row : {})),
    )
    expect(result).toMatchObject({ accepted: 8000, rejectedCount: 2000, rejected: { length: 1000 } })
    expect(await rig.records()).toEqual(
      rows(10_000).flatMap((row) => (row.id % 5 ? JSON.stringify(row) : [])),
    )
    expect(await rig.queue()).toHaveLength(2000)
  })

  it('takes values with bigints and dates, and rejects a cycle', async () => {
    const rig = await Rig.open(KEYED)
    const cycle: Record<string, unknown> = { id: 2 }
    cycle.self = cycle
    const { rejected } = await rig.streams.sendValues('things', [{ id: 2n ** 64n, at: new Date(0) }, cycle])
    expect(rejected).toMatchObject([{ line: 2 }])
    expect(await rig.records()).toEqual(['{"id":18446744073709551616,"at":"1970-01-01T00:00:00.000Z"}'])
  })

  it('takes back what was read', async () => {
    const [first, second] = [await Rig.open({ keyless: true }), await Rig.open({})]
    await first.send('{"n":1.50}\n{"key":{"a":{"b":1}},"payload":null}\n{"op":"r","after":{"key":1}}')
    await second.send((await first.lines()).join('\n'))
    expect(await second.lines()).toHaveLength(3)
    expect(await second.lines()).toEqual(await first.lines())
  })

  it('answers only after the commit and a flush', async () => {
    const rig = await Rig.open(KEYED)
    const flushed: string[] = []
    vi.spyOn(rig.runtime.storage, 'flush').mockImplementation(async () => {
      const batch = await rig.runtime.storage.log.read(['things'], '', { messagesMax: 9, bytesMax: 999 })
      flushed.push(...(batch?.messages.map(({ key }) => key) ?? []))
    })
    await rig.send('{"id":1}')
    expect(flushed).toEqual(['{"id":1}'])
  })

  it('commits nothing after a commit that failed', async () => {
    const rig = await Rig.open(KEYED)
    vi.spyOn(rig.runtime.storage, 'commit').mockRejectedValueOnce(new Error('disk full'))
    await expect(rig.streams.sendValues('things', rows(20_000))).rejects.toThrow('disk full')
    expect(await rig.records()).toEqual([])
  })

  it('commits what a pipe has given while it stays open', async () => {
    const rig = await Rig.open(KEYED)
    const content = new PassThrough()
    const sent = rig.streams.send('things', [{ content }])
    content.write('{"id":1}\n')
    await expect.poll(() => rig.records(), { timeout: 30_000 }).toEqual(['{"id":1}'])
    content.end('{"id":2}')
    expect((await sent).accepted).toBe(2)
  })

  it('stops when told to, and keeps what it took', async () => {
    const rig = await Rig.open(KEYED)
    const stop = new AbortController()
    let taken = 0
    const onProgress = ({ accepted }: { accepted: number }): void => {
      taken = accepted
      stop.abort()
    }
    const text = JSON.stringify(rows(50_000))
    await expect(rig.send(text, 'a.json', { signal: stop.signal, onProgress })).rejects.toThrow(/aborted/)
    expect(taken).toBeLessThan(50_000)
    expect(await rig.records()).toHaveLength(taken)
  })

  it('looks for every file before it sends any, and owns up to a later failure', async () => {
    const rig = await Rig.open(KEYED)
    const good = { content: Buffer.from('{"id":1}') }
    const missing = { content: { path: `${rig.folder}/missing.csv` } }
    await expect(rig.streams.send('things', [good, missing])).rejects.toThrow(/no such file/)
    expect(await rig.records()).toEqual([])
    const workbook = { content: Buffer.from('PK\x03\x04') }
    await expect(rig.streams.send('things', [good, workbook])).rejects.toThrow(/1 accepted/)
    expect(await rig.records()).toEqual(['{"id":1}'])
  })

  it('warns of an empty file', async () => {
    const rig = await Rig.open(KEYED)
    expect((await rig.send('', 'a.csv')).warnings).toMatchObject([{ code: 'no-records', place: 'a.csv' }])
  })
})

describe('the stream that is sent to', () => {
  const message = [{ key: { id: 1 }, payload: null }]

  it.each(['{"id":1}\n{"id":2}', 'id,a\n1,2'])('fails once for %j if it has no key', async (text) => {
    const rig = await Rig.open({})
    await expect(rig.send(text)).rejects.toMatchObject({
      kind: 'usage',
      message: expect.stringContaining('streams.things.key'),
    })
    expect(await rig.queue()).toEqual([])
  })

  it('rejects a stray row among messages', async () => {
    const rig = await Rig.open({})
    expect(await rig.streams.sendValues('things', [{ id: 1 }, ...message])).toMatchObject({
      accepted: 1,
      rejectedCount: 1,
    })
  })

  it('may be new, but not a slip of the pen, badly named or derived', async () => {
    const { streams } = await Rig.open(KEYED, { derived: [defaultStream('view')] })
    expect((await streams.sendValues('other', message)).warnings).toMatchObject([
      { code: 'undeclared-stream' },
    ])
    await expect(streams.sendValues('thngs', message)).rejects.toThrow(/Did you mean "things"/)
    await expect(streams.sendValues('a/b', message)).rejects.toThrow(/bad-name/)
    await expect(streams.sendValues('view', message)).rejects.toThrow(/derived-stream/)
  })
})

describe('replay', () => {
  it('uses the settings of today, and never rolls a key back', async () => {
    const rig = await Rig.open({ key: 'id', fields: { n: 'integer' } })
    await rig.send('{"id":1,"n":0}\n{"id":1,"n":1.5}\n{"id":2,"n":2.5}\n{"id":2,"n":3}')
    expect(await rig.runtime.replay({}, rig.streams)).toEqual({
      replayed: 0,
      failed: 2,
      superseded: 0,
    })
    const counts = await rig.runtime.replay({}, rig.reconfigure(KEYED))
    expect(counts).toEqual({ replayed: 1, failed: 0, superseded: 1 })
    expect((await rig.records()).slice(2)).toEqual(['{"id":1,"n":1.5}'])
  })
})

describe('reading', () => {
  it('pages through a stream, and goes on later', async () => {
    const { streams } = await Rig.open(KEYED)
    const empty = await streams.page('things', { limit: 2 })
    await streams.sendValues('things', rows(3))
    const first = await streams.page('things', { cursor: empty.cursor, limit: 2 })
    const second = await streams.page('things', { cursor: first.cursor, limit: 2 })
    const third = await streams.page('things', { cursor: second.cursor, limit: 2 })
    expect(first).toMatchObject({ messages: [{ key: '{"id":0}' }, { key: '{"id":1}' }], more: true })
    expect(second).toMatchObject({ messages: [{ key: '{"id":2}' }], more: false })
    expect(third).toEqual({ messages: [], cursor: second.cursor, more: false })
  })

  it('refuses a cursor that is not of the stream, and a stream that is not there', async () => {
    const { streams } = await Rig.open(KEYED)
    await streams.sendValues('other', [{ key: { id: 1 }, payload: null }])
    for (const cursor of ['nonsense', '!', (await streams.page('other', { limit: 1 })).cursor]) {
      await expect(streams.page('things', { cursor, limit: 1 })).rejects.toMatchObject({ kind: 'usage' })
    }
    await expect(streams.page('thngs', { limit: 1 })).rejects.toMatchObject({ kind: 'not-found' })
  })

  it('follows until it is stopped', async () => {
    const { streams } = await Rig.open(KEYED)
    const stop = new AbortController()
    const follower = streams.follow('things', { follow: true, signal: stop.signal })
    const next = follower.next()
    await streams.sendValues('things', rows(1))
    expect((await next).value).toMatchObject([{ key: '{"id":0}' }])
    const last = follower.next()
    await streams.page('things', { limit: 1 })
    stop.abort()
    expect((await last).done).toBe(true)
  })
})

import { describe, expect, it } from 'vitest'
import { entriesOf, upTo } from '../../runtime/testing/rig.ts'
import { items, PAGINGS, type Style } from './testing/api.ts'
import { HOUR_MS, Poller } from './testing/rig.ts'

describe('comparing reads', () => {
  it('writes a snapshot, and then each change in the Fast Data format', async () => {
    const poller = await Poller.of('none', [{ id: 1, n: 1 }, { id: 2 }])
    const firstMs = poller.rig.clock.nowMs()
    await poller.run()
    poller.api.items = [{ id: 1, n: 2 }, { id: 3 }]
    await poller.poll()
    const event = (op: string, before: object | null, after: object | null, ts_ms = firstMs + HOUR_MS) => ({
      op,
      before,
      after,
      source: { connector: 'http', name: 'api', ts_ms },
      ts_ms,
    })
    const messages = await poller.messages()
    expect(
      messages.map(({ key, payload, headers }) => [key, JSON.parse(`${payload}`), headers?.backfill]),
    ).toEqual([
      ['{"id":1}', event('r', null, { id: 1, n: 1 }, firstMs), 'true'],
      ['{"id":2}', event('r', null, { id: 2 }, firstMs), 'true'],
      ['{"id":1}', event('u', { id: 1, n: 1 }, { id: 1, n: 2 }), undefined],
      ['{"id":3}', event('c', null, { id: 3 }), undefined],
      ['{"id":2}', event('d', { id: 2 }, null), undefined],
    ])
    expect(poller.api.asked).toEqual(['/list', '/list'])
    expect((await poller.status()).snapshots).toMatchObject([{ stream: 'things', state: 'done', rows: 2 }])
  })

  it.each(Object.keys(PAGINGS) as Style[])('reads every page with paging %s', async (style) => {
    const poller = await Poller.of(style, items(1, 2, 3, 4, 5))
    expect(await poller.run()).toEqual(['r1', 'r2', 'r3', 'r4', 'r5'])
    poller.api.items = [...items(1, 3, 4), { id: 5, n: 1 }, { id: 6 }]
    expect(await poller.poll()).toEqual(['u5', 'c6', 'd2'])
    expect(await poller.run()).toEqual([])
  })

  it('writes every record once for a snapshot, and what has changed as a change', async () => {
    const poller = await Poller.of('page', items(1, 2, 3, 4))
    await poller.run()
    poller.api.items = [{ id: 1 }, { id: 2, n: 1 }, ...items(4, 5)]
    expect([await poller.snapshot(), await poller.poll()]).toEqual([['r1', 'u2', 'r4', 'c5', 'd3'], []])
  })

  it('sees no change in order, spelling or ignored fields, and one in the last digit', async () => {
    const poller = await Poller.of('none', [], { ignore: ['seen', 'meta.etag'] })
    const serve = (body: string) => {
      poller.api.intercept = () => ({ body })
    }
    serve(
      '[{"id":9007199254740993,"a":1,"e":1e999,"op":"x","__proto__":{"b":"é"},"seen":1,"meta":{"etag":1}}]',
    )
    await poller.run()
    serve(
      '[{"meta":{"etag":2},"__proto__":{"b":"\\u00e9"},"op":"x","e":10e998,"a":1.0,"id":9007199254740993}]',
    )
    expect(await poller.poll()).toEqual([])
    serve('[{"id":9007199254740992,"a":0.10000000000000000001}]')
    await poller.poll()
    serve('[{"id":9007199254740992,"a":0.10000000000000000002}]')
    await poller.poll()
    const messages = await poller.messages()
    expect(messages.map(({ key, payload }) => payload?.charAt(7) + key)).toEqual([
      'r{"id":9007199254740993}',
      'c{"id":9007199254740992}',
      'd{"id":9007199254740993}',
      'u{"id":9007199254740992}',
    ])
    expect(messages[3]?.payload).toContain('"after":{"id":9007199254740992,"a":0.10000000000000000002}')
  })

  it('takes a long page, and many deletes, in several steps', async () => {
    const poller = await Poller.of('none', items(...upTo(2500)))
    const sizes: number[] = []
    expect(await poller.run()).toEqual(upTo(2500).map((id) => `r${id}`))
    poller.runtime.observe(({ sent }) => sizes.push(sent.length))
    poller.api.items = items(2500)
    expect(await poller.poll()).toEqual(upTo(2499).map((id) => `d${id}`))
    expect(sizes).toEqual([1024, 1024, 451])
  })

  it('leaves "before" out of an update that would be too large with it', async () => {
    const poller = await Poller.of('none', [{ id: 1, text: 'a'.repeat(600) }], {
      limits: { messageSize: '1KiB' },
    })
    await poller.run()
    poller.api.items = [{ id: 1, text: 'b'.repeat(600) }]
    await poller.poll()
    const update = JSON.parse(`${(await poller.messages())[1]?.payload}`)
    expect(update).toMatchObject({ op: 'u', before: null, after: poller.api.items[0] })
  })

  it('keeps the last of the records that share a key, and warns', async () => {
    const poller = await Poller.of('none', [
      { id: 1, n: 1 },
      { id: 1, n: 2 },
    ])
    expect([await poller.run(), await poller.poll()]).toEqual([['r1'], []])
    expect((await poller.messages())[0]?.payload).toContain('"n":2')
    expect(await poller.warnings()).toEqual(['repeated-key'])
  })
})

describe('what is no deletion', () => {
  it('a record that slips between two pages', async () => {
    const poller = await Poller.of('page', items(1, 2, 3, 4, 5))
    await poller.run()
    poller.api.once('page=2', () => void poller.api.items.shift())
    expect(await poller.poll()).toEqual([])
    expect(await poller.poll()).toEqual(['d1'])
  })

  it('a 204 in place of a page that was promised', async () => {
    const poller = await Poller.of('offset', items(1, 2, 3))
    await poller.run()
    poller.api.intercept = ({ search }) => (search.includes('offset=2') ? { status: 204 } : undefined)
    await expect(poller.run()).rejects.toThrow('bad-paging')
    expect(await poller.news()).toEqual([])
  })

  it('lines that end early, once', async () => {
    const poller = await Poller.of('none', [], { format: 'ndjson' })
    const bodies = ['{"id":1}\n{"id":2}\n', '{"id":1}\n']
    poller.api.intercept = () => ({ body: bodies[poller.api.asked.length === 2 ? 1 : 0] })
    expect([await poller.run(), await poller.poll()]).toEqual([['r1', 'r2'], []])
  })

  it('an empty list, until the next poll agrees', async () => {
    const poller = await Poller.of('page', items(1, 2))
    await poller.run()
    for (const list of [[], items(1, 2), []]) {
      poller.api.items = list
      expect(await poller.poll()).toEqual([])
      expect(await poller.warnings()).toEqual(list.length === 0 ? ['empty-list'] : [])
    }
    expect(await poller.run()).toEqual(['d1', 'd2'])
    expect(await poller.warnings()).toEqual([])
  })

  it('an empty list with "onEmpty: keep", until a snapshot', async () => {
    const poller = await Poller.of('none', items(1), { onEmpty: 'keep' })
    await poller.run()
    poller.api.items = []
    expect([await poller.poll(), await poller.poll(), await poller.snapshot()]).toEqual([[], [], ['d1']])
  })

  it('a rejected record, which is queued once and withdrawn when it is mended', async () => {
    const stream = { key: 'id', fields: { id: 'integer', n: 'integer' } }
    const poller = await Poller.of('none', items(1, 2, 3), { stream, ignore: ['seen'] })
    await poller.run()
    poller.api.items = [{ id: '1', n: 'many', seen: 1 }, { id: 2 }]
    expect(await poller.poll()).toEqual(['d3'])
    poller.api.items = [{ id: '1', n: 'many', seen: 2 }, { id: 2 }]
    expect(await poller.run()).toEqual([])
    expect(await entriesOf(poller.runtime)).toMatchObject([
      { stage: 'things', intake: true, message: '{"id":"1","n":"many","seen":1}' },
    ])
    expect((await poller.status()).counts.rejected).toBe(1)
    poller.api.items = [{ id: '1', n: '4' }, { id: 2 }]
    expect(await poller.poll()).toEqual(['u1'])
    expect((await poller.messages()).at(-1)?.payload).toContain('"after":{"id":1,"n":4}')
    expect(await entriesOf(poller.runtime)).toEqual([])
  })

  it.each([[{ name: 'two' }], [{ id: null }], [{ id: 'two' }], [null], [[2]]])(
    'anything, while the list holds %j',
    async (nameless) => {
      const poller = await Poller.of('none', items(1, 2), {
        stream: { key: 'id', fields: { id: 'integer' } },
      })
      await poller.run()
      poller.api.items = [{ id: 1, n: 1 }, nameless as never]
      expect([await poller.poll(), await poller.poll()]).toEqual([['u1'], []])
      expect(await poller.warnings()).toEqual(['deletes-held'])
      expect(await entriesOf(poller.runtime)).toMatchObject([{ message: JSON.stringify(nameless) }])
      poller.api.items.pop()
      expect(await poller.poll()).toEqual(['d2'])
    },
  )
})

describe('changed settings', () => {
  it('compares another URL with the stream, as a snapshot', async () => {
    const poller = await Poller.of('none', items(1, 2))
    await poller.run()
    poller.api.items = items(2, 3)
    expect(await poller.run({ url: `${poller.api.url}/other` })).toEqual(['r3', 'd1'])
    poller.api.items = items(2, 3, 4)
    expect(await poller.run({ headers: { authorization: 'new' } })).toEqual(['c4'])
  })

  it('writes the records under a new key, and deletes the old keys', async () => {
    const poller = await Poller.of('none', [{ id: 1, sku: 'A' }])
    await poller.run()
    expect(await poller.run({ stream: { key: 'sku' } })).toEqual(['rA', 'd1'])
  })
})

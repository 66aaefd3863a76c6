import { expect, test } from 'vitest'
import { describeBlueprint } from '../project/blueprint.ts'
import { loadFile } from '../project/load.ts'
import { ProcessorRig } from './testing/rig.ts'

const script = './p.js'

test.each([
  [{ to: ['a', 'b'] }, {}, 'only a script can choose between streams'],
  [{ caches: { n: { type: 'durable' } } }, {}, 'only a script can use caches'],
  [{ mia: {} }, {}, 'how to call a script, and there is none'],
  [{ script, to: ['a', 'a'] }, {}, '"a" is named twice'],
  [{ deadLetters: 'dead', onError: 'stop' }, {}, 'has no dead letters'],
  [{ to: 'a b' }, {}, 'bad-name'],
  [{ to: 'in' }, {}, 'reads its own output: in → in'],
  [
    {},
    { processors: { back: { from: 'out', to: 'in' }, last: { from: 'x', to: 'in' } } },
    'reads its own output',
  ],
  [{}, { views: { out: { from: 'in' } } }, 'both write the stream "out"'],
  [{ script, memory: '1MiB' }, {}, 'expected from 16MiB to 1GiB'],
  [{ script, mia: {} }, { log: { type: 'kafka', brokers: ['127.0.0.1:9'] } }, 'the replay queue needs JSON'],
  [{ script: './missing.js' }, {}, /millrace\.yaml:1:\d+ .*missing\.js/],
])('check refuses %j with %j', async (processor, rest, message) => {
  await expect(new ProcessorRig(undefined, processor, rest).check()).rejects.toThrow(message)
})

test.each([
  ['export default () => {\n  return [\n}', /p\.js:3:1/],
  ['\nthrow new Error("early")\nexport default () => []', /p\.js:2:.*early/],
  ['export const main = () => []', /default export/],
])('check finds the fault of the script %j', async (source, message) => {
  await expect(new ProcessorRig(source).check()).rejects.toThrow(message)
})

test('two processors may write one stream, and nobody may send to it', async () => {
  const rig = new ProcessorRig(undefined, {}, { processors: { q: { from: 'more', to: 'out' } } })
  await rig.send([{ key: { id: 2 }, payload: { op: 'c', after: { id: 2 } } }], 'more')
  expect((await rig.process([{ id: 1 }])).map(({ key }) => key.id).sort()).toEqual([1, 2])
  await expect(rig.send([{ id: 3 }], 'out')).rejects.toThrow('is written by a stage')
})

test('the rules of a stream pass through steps, also behind a view, so that a late older record loses', async () => {
  const rig = new ProcessorRig(
    undefined,
    { rename: { version: 'revision' } },
    {
      streams: { in: { key: 'id', variation: 'version', fields: { total: 'decimal' } } },
      processors: { product: { from: 'v', to: 'v.product', rename: { id: 'code', total: 'sum' } } },
      views: { v: { from: 'out' } },
    },
  )
  await rig.process([
    { id: 1, version: 2, total: 2 },
    { id: 1, version: 1, total: 1 },
  ])
  expect((await rig.read('v.product')).at(-1).payload.after).toEqual({ code: 1, revision: 2, sum: 2 })
  const { key, fields, tombstones } = (await loadFile(rig.folder)).blueprint.catalog.get('v.product')
  expect({ key, fields, tombstones }).toEqual({
    key: ['code'],
    fields: new Map([['sum', 'decimal']]),
    tombstones: 'delete',
  })
})

test("check warns if a script's output would lose the variation, until the stream is described", async () => {
  const streams = { in: { key: 'id', variation: 'version' } }
  const rig = new ProcessorRig('export default () => []', {}, { streams })
  expect((await loadFile(rig.folder)).warnings).toMatchObject([{ code: 'undescribed-output' }])
  rig.configure(
    { script, drop: ['a'], caches: { n: { type: 'durable' } } },
    { streams: { ...streams, out: { key: 'id' } } },
  )
  const { warnings, blueprint } = await loadFile(rig.folder)
  expect(warnings).toEqual([])
  expect(describeBlueprint(blueprint)).toEqual([
    'processor p reads in and writes out',
    '  drops a',
    '  runs ./p.js',
    '  the cache n is its own state',
    '  a message that fails goes to the replay queue',
    '',
  ])
})

import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { inPieces, pieceLengths, streamOf } from '../formats/testing/pieces.ts'
import type { Content } from '../formats/upload.ts'
import { isJson } from '../model/json.ts'
import { limitsSettings } from '../model/limits.ts'
import { MillraceError } from '../model/problem.ts'
import { fuzzing } from '../model/testing/fuzz.ts'
import { JSON_PIECES, mutated } from '../model/testing/mutated.ts'
import { Catalog } from './catalog.ts'
import { parseJsonPath } from './json-path.ts'
import { streamsSettings } from './settings.ts'
import { Streams } from './streams.ts'
import { Rig } from './testing/rig.ts'

const SAMPLES = [
  'id,name,total,at\n1,"Zoë, ""Z""",12.50,2026-04-03\n2,,"1,234.5",3 Apr 2026\nTotal,,9,\n',
  'sep=;\r\nOrders\r\nid;total;ok\r\n1;1.234,5;true\r\n2;(3);false\r\n',
  '{"id":1,"total":"2.5","at":"2026-04-03"}\n{"op":"u","before":{"id":1},"after":{"id":2}}\n',
  '[\n {"key":{"id":1},"payload":{"op":"d","before":{"id":1}}},\n {"key":{"id":"é"},"payload":null}\n]',
  '{"schema":{"type":"struct","fields":[{"field":"after","fields":[{"field":"at","name":"io.debezium.time.Date"}]}]},' +
    '"payload":{"op":"c","after":{"id":1,"at":20000}}}',
]

const PACKINGS: ((text: string) => Buffer)[] = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(text, 'latin1'),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  (text) => gzipSync(text),
  (text) => gzipSync(text).subarray(0, -12),
]

test('any upload gives messages in JSON, rejections or a refusal, however its bytes are divided', async () => {
  const { runtime } = await Rig.open({})
  const limits = limitsSettings.parse({ messageSize: '300B' })
  let count = 0
  /** Each has a stream of its own, as columns' types are remembered. */
  async function outcomeOf(content: Content): Promise<unknown> {
    const name = `s${count++}`
    const settings = { [name]: { key: 'id', fields: { total: 'decimal', at: 'timestamp' } } }
    const streams = new Streams({
      catalog: new Catalog(streamsSettings.parse(settings), [], []),
      runtime,
      limits,
    })
    const result = await streams.send(name, [{ content }]).catch((error) => {
      if (!(error instanceof MillraceError) || error.kind !== 'usage') throw error
      return error.message
    })
    const { messages } = await streams.page(name, { limit: 100 })
    const texts = messages.flatMap(({ key, payload }) => [key, payload ?? 'null'])
    expect(texts.filter((text) => !isJson(text) || text.includes('\n'))).toEqual([])
    return [JSON.stringify(result).replaceAll(`streams.${name}`, ''), texts]
  }
  const text = mutated(fc.constantFrom(...SAMPLES), [
    ...JSON_PIECES,
    ...';|é\0',
    '__proto__',
    'x'.repeat(300),
  ])
  const packed = fc.tuple(text, fc.constantFrom(...PACKINGS)).map(([own, pack]) => pack(own))
  await fc.assert(
    fc.asyncProperty(
      fc.oneof({ weight: 9, arbitrary: packed }, fc.uint8Array()),
      pieceLengths,
      async (bytes, lengths) => {
        expect(await outcomeOf(streamOf(inPieces(bytes, lengths)))).toEqual(await outcomeOf(bytes))
      },
    ),
    fuzzing(80),
  )
})

test('a JSON path is read as it was written, and a slip in it gives a path to a field or none', () => {
  const path = fc.tuple(fc.string(), fc.array(fc.oneof(fc.string(), fc.nat(99)), { maxLength: 3 }))
  const spelt = (steps: readonly (string | number)[]): string =>
    `$${steps.map((step) => (typeof step === 'number' ? `[${step}]` : `['${step.replace(/['\\]/g, '\\$&')}']`)).join('')}`
  fc.assert(
    fc.property(
      path,
      mutated(fc.constant(`$.a['b c'][0]["d"]`), [...'$.[]\'"\\* 1']),
      ([first, rest], slipped) => {
        expect(parseJsonPath(spelt([first, ...rest]))).toEqual([first, ...rest])
        const read = parseJsonPath(slipped)
        if (read) expect(parseJsonPath(spelt(read))).toEqual(read)
      },
    ),
    fuzzing(200),
  )
})

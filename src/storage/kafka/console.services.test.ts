import { expect, test } from 'vitest'
import type { Message } from '../../model/message.ts'
import { START } from '../log.ts'
import { follow } from '../testing/follower.ts'
import { byKey, readAll } from '../testing/messages.ts'
import { uniqueName } from '../testing/services.ts'
import { partitionOf } from './records/partitioner.ts'
import { COMPRESSIONS } from './settings.ts'
import { consoleConsume, consoleProduce } from './testing/console.ts'
import { newRig } from './testing/rig.ts'

const PARTITIONS = 5

/** Keys of every length, a tombstone, headers, and a payload that spans several blocks of each compression. */
function samples(stream: string): Message[] {
  const lines = Array.from({ length: 9000 }, (_, line) => ({
    line,
    square: line ** 2,
    text: `é日本 ${line % 7}`,
  }))
  return Array.from({ length: 40 }, (_, id) => ({
    stream,
    key: JSON.stringify({ [stream]: `é${'x'.repeat(id)}` }),
    payload: id === 3 ? null : JSON.stringify(lines.slice(0, id === 5 ? undefined : id)),
    headers: id % 2 === 0 ? { backfill: 'true', id: `${id}` } : undefined,
  }))
}

function asConsole({ key, payload, headers }: Message): {
  key: string
  payload: string | null
  headers?: string
} {
  return {
    key,
    payload,
    headers:
      headers &&
      Object.entries(headers)
        .map((entry) => entry.join(':'))
        .join(','),
  }
}

test("Kafka's console consumer reads all five compressions, in and outside transactions", async () => {
  const topicPrefix = `${uniqueName()}.`
  const name = `${topicPrefix}all`
  const topics = Object.fromEntries(COMPRESSIONS.map((compression) => [compression, { name, compression }]))
  const rig = await newRig({ topicPrefix, topics, partitions: PARTITIONS })
  const publisher = await rig.openPublisher('view', 0)
  for (const stream of COMPRESSIONS) {
    await rig.append(samples(stream).slice(0, 20))
    await publisher.publish(samples(stream).slice(20))
  }
  const sent = COMPRESSIONS.flatMap(samples)
  const read = await consoleConsume({ topic: name, count: sent.length })
  expect(new Map(read.map((record) => [record.key, record]))).toEqual(
    new Map(sent.map((one) => [one.key, { ...asConsole(one), partition: partitionOf(one.key, PARTITIONS) }])),
  )
})

test("reads what Kafka's console producer wrote in each compression, and picks the same partitions", async () => {
  const rig = await newRig({ partitions: PARTITIONS })
  const streams = [...COMPRESSIONS]
  await rig.prepare(streams)
  const odd = [
    { key: null, payload: 'no key' },
    { key: 'empty', payload: '' },
  ]
  await Promise.all(
    streams.map((compression) =>
      consoleProduce({ topic: rig.settings.topicPrefix + compression, compression }, [
        ...samples(compression).map(asConsole),
        ...(compression === 'none' ? odd : []),
      ]),
    ),
  )
  const sent = streams.flatMap(samples)
  expect(byKey(await readAll(rig.log, streams))).toEqual(
    byKey([
      ...sent,
      { stream: 'none', key: 'null', payload: 'no key' },
      { stream: 'none', key: 'empty', payload: null },
    ]),
  )
  for (let index = 0; index < PARTITIONS; index++) {
    const expected = samples('lz4').filter(({ key }) => partitionOf(key, PARTITIONS) === index)
    const { take } = await follow(rig.log, ['lz4'], START, { index, count: PARTITIONS })
    expect(await take(expected.length)).toEqual(expected)
  }
})

import { deleteTopicsV6 } from '@platformatic/kafka'
import type { z } from 'zod'
import { services, uniqueName } from '../../testing/services.ts'
import { despiteErrors, KafkaClient } from '../client.ts'
import { type KafkaSettings, kafkaSettings } from '../settings.ts'

/** For the tests' broker, with a topic prefix of their own. */
export function testKafkaSettings(overrides: Partial<z.input<typeof kafkaSettings>> = {}): KafkaSettings {
  return kafkaSettings.parse({
    type: 'kafka',
    brokers: overrides.brokers ?? services().KAFKA_BROKERS?.split(','),
    topicPrefix: `${uniqueName()}.`,
    ...overrides,
  })
}

/** Deletes the topics that begin with the settings' prefix. */
export async function removeTopics(settings: KafkaSettings): Promise<void> {
  if (settings.topicPrefix === '') throw new Error('Without a prefix, every topic would be removed')
  const client = new KafkaClient(settings)
  try {
    const own = (await client.topicNames()).filter((name) => name.startsWith(settings.topicPrefix))
    if (own.length === 0) return
    const topics = own.map((name) => ({ name }))
    await despiteErrors(client.send(await client.controller(), deleteTopicsV6.api, topics, 10_000))
  } finally {
    client.close()
  }
}

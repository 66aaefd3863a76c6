// The values of the keys that a consumer or a producer has beside those of its connection.

import { z } from 'zod'
import { COMPRESSIONS, type Compression, kafkaSettings } from '../../../storage/kafka/settings.ts'
import { choice } from './kafka-connection.ts'
import type { Section } from './section.ts'

export const topicName = kafkaSettings.shape.topics.unwrap().valueType.shape.name.unwrap()

export const milliseconds = z
  .string()
  .regex(/^\d{1,9}$/, { error: 'expected a whole number of milliseconds' })
  .transform((digits) => `${digits}ms`)

const optionalText = z.string().min(1).optional()

export function groupOf(keys: Section): string | undefined {
  return keys.secret(['group.id'], optionalText)
}

export function clientIdOf(keys: Section): string {
  return keys.secret(['client.id'], optionalText) ?? 'millrace'
}

export function compressionOf(keys: Section, usual: Compression): Compression | undefined {
  return keys.secret(['compression.type', 'compression.codec'], choice(COMPRESSIONS).default(usual))
}

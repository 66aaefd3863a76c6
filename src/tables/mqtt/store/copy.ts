// A publication that is kept whole, outside the tables: a will, or a retained message.

import type { MessageProperties, Publication, Qos } from '../../../mqtt/message.ts'

export const COPY_COLUMNS = 'topic, qos, retain, properties, payload'

export type CopyCells = [
  topic: string,
  qos: Qos,
  retain: number,
  properties: string | null,
  payload: Uint8Array,
]

export function copyCells({ topic, qos, retain, properties, payload }: Publication): CopyCells {
  const text = JSON.stringify({
    ...properties,
    correlationData: properties.correlationData?.toString('base64'),
  })
  return [topic, qos, Number(retain), text === '{}' ? null : text, payload]
}

export function publicationOf([topic, qos, retain, properties, payload]: CopyCells): Publication {
  return {
    topic,
    payload: Buffer.from(payload.buffer, payload.byteOffset, payload.byteLength),
    qos,
    retain: retain === 1,
    properties: properties === null ? {} : propertiesOf(properties),
  }
}

function propertiesOf(text: string): MessageProperties {
  const { correlationData, ...others } = JSON.parse(text)
  return correlationData === undefined
    ? others
    : { ...others, correlationData: Buffer.from(correlationData, 'base64') }
}

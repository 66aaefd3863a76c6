// Between MQTT's messages and the fields of records.

import type { Message, MessageProperties, Publication, Qos } from '../../../mqtt/message.ts'
import type { Origin } from '../../../mqtt/store.ts'
import { bytesOf, type Cell, payloadCell, type Row } from '../../records/cells.ts'
import { type Field, PAYLOAD } from '../../records/fields.ts'

type Writable<Type> = { -readonly [Key in keyof Type]: Type[Key] }

/** `mqtt_sent_reason`: a client published it, it is a will, or a stage of `mqtt.publish` did. */
const REASONS = { client: 'c', will: 'w', stage: 'p' }

/** Without an origin, Millrace is the publisher. The `Appender` adds the ids of the topic and the client. */
export function rowOf({ payload, qos, retain, properties }: Publication, origin?: Origin): Row {
  const row: Row = new Map()
  row.set(PAYLOAD, payloadCell(payload))
  row.set('mqtt_published_qos', qos)
  row.set('mqtt_retain', retain ? 1 : 0)
  row.set('mqtt_sent_reason', origin ? (origin.isWill ? REASONS.will : REASONS.client) : REASONS.stage)
  if (origin?.packetId !== undefined) row.set('mqtt_packet_id', origin.packetId)
  const { payloadFormat, expirySeconds, contentType, responseTopic, correlationData, userProperties } =
    properties
  if (payloadFormat !== undefined) row.set('mqtt_payload_format', payloadFormat)
  if (expirySeconds !== undefined) row.set('mqtt_expiry_seconds', expirySeconds)
  if (contentType !== undefined) row.set('mqtt_content_type', contentType)
  if (responseTopic !== undefined) row.set('mqtt_response_topic', responseTopic)
  if (correlationData !== undefined) row.set('mqtt_correlation_data', correlationData)
  if (userProperties !== undefined)
    row.set('mqtt_user_properties', JSON.stringify(userProperties.map(([name, value]) => ({ name, value }))))
  return row
}

/** What `messageFrom` needs of a record, in the order of `MessageCells`. */
export const MESSAGE_COLUMNS = `create_ts, mqtt_published_qos, mqtt_retain, mqtt_payload_format, mqtt_expiry_seconds,
  mqtt_content_type, mqtt_response_topic, mqtt_correlation_data, mqtt_user_properties`

export type MessageCells = [
  time: string,
  qos: bigint | null,
  retain: bigint | null,
  payloadFormat: bigint | null,
  expirySeconds: bigint | null,
  contentType: string | null,
  responseTopic: string | null,
  correlationData: Uint8Array | null,
  userProperties: string | null,
]

/** An inserted record has no QoS of its own. */
const INSERTED_QOS = 1

export function messageFrom(topic: string, payload: Buffer, cells: MessageCells): Message {
  const [time, qos, retain, payloadFormat, expirySeconds, contentType, responseTopic, correlation, pairs] =
    cells
  const properties: Writable<MessageProperties> = {}
  if (payloadFormat !== null) properties.payloadFormat = payloadFormat ? 1 : 0
  if (expirySeconds !== null) properties.expirySeconds = Number(expirySeconds)
  if (contentType !== null) properties.contentType = contentType
  if (responseTopic !== null) properties.responseTopic = responseTopic
  if (correlation !== null) properties.correlationData = Buffer.from(correlation)
  if (pairs !== null)
    properties.userProperties = JSON.parse(pairs).map(({ name, value }: Record<string, string>) => [
      name,
      value,
    ])
  return {
    topic,
    payload,
    qos: Number(qos ?? INSERTED_QOS) as Qos,
    retain: Boolean(retain),
    properties,
    receivedAtMs: Date.parse(time),
  }
}

/**
 * The message with a field in place of its payload, and so without what the publisher said of that.
 * One that clears a retained message stays empty.
 */
export function withOutput(message: Message, output: Field, cell: Cell | undefined): Message {
  if (message.retain && message.payload.length === 0) return message
  const { payloadFormat: _format, contentType: _type, ...properties } = message.properties
  return { ...message, payload: bytesOf(output, cell ?? null), properties }
}

export function withRate(message: Message, ratePerSecondMax: number | undefined): Message {
  return ratePerSecondMax === undefined ? message : { ...message, ratePerSecondMax }
}

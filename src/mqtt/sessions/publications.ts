import { isLarge, type Message, type MessageProperties, type Publication, secondsLeft } from '../message.ts'
import type { Terms } from '../store.ts'
import { encode, encodeHead } from '../wire/encode.ts'
import type { Properties, Publish, Version, Will } from '../wire/packets.ts'

const NO_PROPERTIES: MessageProperties = Object.freeze({})

/** `topic` is given apart, as an alias may stand for it. */
export function publicationOf(
  topic: string,
  { payload, qos, retain, properties }: Publish | Will,
): Publication {
  return {
    topic,
    payload,
    qos,
    retain,
    properties: properties ? messageProperties(properties) : NO_PROPERTIES,
  }
}

function messageProperties(given: Properties): MessageProperties {
  const kept: { -readonly [Name in keyof MessageProperties]: MessageProperties[Name] } = {}
  if (given.payloadFormatIndicator !== undefined) kept.payloadFormat = given.payloadFormatIndicator as 0 | 1
  if (given.messageExpiryInterval !== undefined) kept.expirySeconds = given.messageExpiryInterval
  if (given.contentType !== undefined) kept.contentType = given.contentType
  if (given.responseTopic !== undefined) kept.responseTopic = given.responseTopic
  if (given.correlationData !== undefined) kept.correlationData = given.correlationData
  if (given.userProperties !== undefined) kept.userProperties = given.userProperties
  return kept
}

/** One sending of a message. */
export interface Sending {
  readonly message: Message
  readonly terms: Terms
  readonly packetId: number
  readonly dup: boolean
  readonly nowMs: number
}

/** Encodes the messages of one connection. The first topics that it sends get its aliases, and keep them. */
export class PublishEncoder {
  readonly #version: Version
  readonly #packetBytesMax: number
  readonly #aliasesMax: number
  #aliases: Map<string, number> | undefined

  constructor(version: Version, packetBytesMax: number, aliasesMax: number) {
    this.#version = version
    this.#packetBytesMax = packetBytesMax
    this.#aliasesMax = aliasesMax
  }

  /**
   * Undefined if it is too large for the client. Otherwise the bytes must be sent, as they may set an alias.
   * They leave out a payload that `isLarge`, which must follow them.
   */
  encode(sending: Sending): Buffer | undefined {
    return (this.#aliasesMax > 0 && this.#withAlias(sending)) || this.#within(sending, sending.message.topic)
  }

  #withAlias(sending: Sending): Buffer | undefined {
    const { topic } = sending.message
    this.#aliases ??= new Map()
    const known = this.#aliases.get(topic)
    if (known !== undefined) return this.#within(sending, '', known)
    const alias = this.#aliases.size + 1
    const bytes = alias > this.#aliasesMax ? undefined : this.#within(sending, topic, alias)
    if (bytes) this.#aliases.set(topic, alias)
    return bytes
  }

  #within(sending: Sending, topic: string, alias?: number): Buffer | undefined {
    const { message, terms, packetId: id, dup } = sending
    const { qos, retain } = terms
    const properties = this.#version === 5 ? wireProperties(sending, alias) : undefined
    const packet = {
      type: 'publish',
      topic,
      payload: message.payload,
      qos,
      retain,
      dup,
      id,
      properties,
    } as const
    try {
      const isApart = isLarge(message.payload)
      const bytes = isApart ? encodeHead(packet, this.#version) : encode(packet, this.#version)
      return bytes.length + (isApart ? message.payload.length : 0) <= this.#packetBytesMax ? bytes : undefined
    } catch (error) {
      // It is too large for MQTT itself.
      if (error instanceof RangeError) return undefined
      throw error
    }
  }
}

function wireProperties({ message, terms, nowMs }: Sending, topicAlias: number | undefined): Properties {
  const { payloadFormat, contentType, responseTopic, correlationData, userProperties } = message.properties
  return {
    payloadFormatIndicator: payloadFormat,
    messageExpiryInterval: secondsLeft(message, nowMs),
    contentType,
    responseTopic,
    correlationData,
    userProperties,
    subscriptionIdentifiers: terms.subscriptionIds,
    topicAlias,
  }
}

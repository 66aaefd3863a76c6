export type Qos = 0 | 1 | 2

/** In the order sent. A name may come more than once. */
export type UserProperties = readonly (readonly [name: string, value: string])[]

/** The properties of MQTT 5 that travel with a message from its publisher to its subscribers. */
export interface MessageProperties {
  /** 1 says that the payload is UTF-8. */
  readonly payloadFormat?: 0 | 1
  readonly expirySeconds?: number
  readonly contentType?: string
  readonly responseTopic?: string
  readonly correlationData?: Buffer
  readonly userProperties?: UserProperties
}

/** What a client publishes, or leaves as its will. */
export interface Publication {
  readonly topic: string
  readonly payload: Buffer
  readonly qos: Qos
  readonly retain: boolean
  readonly properties: MessageProperties
}

/** A publication as subscribers get it. Its payload may be a transformed field of its record. */
export interface Message extends Publication {
  /** Wall time, from which `expirySeconds` counts. */
  readonly receivedAtMs: number
  /** The most messages of this topic that one subscriber is sent in a second. */
  readonly ratePerSecondMax?: number
}

/** Large bytes are not copied for each subscriber: all connections are sent the same buffer. */
export function isLarge(bytes: Buffer): boolean {
  return bytes.length >= 16 * 1024
}

/** The whole seconds that a message has left, rounded up: 0 once it has expired, undefined if it never does. */
export function secondsLeft({ properties, receivedAtMs }: Message, nowMs: number): number | undefined {
  if (properties.expirySeconds === undefined) return undefined
  const waitedSeconds = Math.floor(Math.max(0, nowMs - receivedAtMs) / 1000)
  return Math.max(0, properties.expirySeconds - waitedSeconds)
}

/** A message whose expiry is 0 is for those who can be sent it at once. It waits nowhere. */
export function isFleeting({ properties }: Message): boolean {
  return properties.expirySeconds === 0
}

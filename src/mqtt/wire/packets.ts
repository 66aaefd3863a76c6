import type { Qos, UserProperties } from '../message.ts'

/** The protocol level in CONNECT: 3 is MQTT 3.1, 4 is MQTT 3.1.1, and 5 is MQTT 5. */
export type Version = 3 | 4 | 5

/** The reason codes of MQTT 5. The encoder gives earlier versions the nearest code that they have. */
export const Reason = {
  success: 0x00,
  grantedQos1: 0x01,
  grantedQos2: 0x02,
  disconnectWithWill: 0x04,
  noMatchingSubscribers: 0x10,
  noSubscriptionExisted: 0x11,
  continueAuthentication: 0x18,
  reauthenticate: 0x19,
  unspecifiedError: 0x80,
  malformedPacket: 0x81,
  protocolError: 0x82,
  implementationSpecificError: 0x83,
  unsupportedProtocolVersion: 0x84,
  clientIdentifierNotValid: 0x85,
  badUserNameOrPassword: 0x86,
  notAuthorized: 0x87,
  serverUnavailable: 0x88,
  serverBusy: 0x89,
  banned: 0x8a,
  serverShuttingDown: 0x8b,
  badAuthenticationMethod: 0x8c,
  keepAliveTimeout: 0x8d,
  sessionTakenOver: 0x8e,
  topicFilterInvalid: 0x8f,
  topicNameInvalid: 0x90,
  packetIdentifierInUse: 0x91,
  packetIdentifierNotFound: 0x92,
  receiveMaximumExceeded: 0x93,
  topicAliasInvalid: 0x94,
  packetTooLarge: 0x95,
  messageRateTooHigh: 0x96,
  quotaExceeded: 0x97,
  administrativeAction: 0x98,
  payloadFormatInvalid: 0x99,
  retainNotSupported: 0x9a,
  qosNotSupported: 0x9b,
  useAnotherServer: 0x9c,
  serverMoved: 0x9d,
  sharedSubscriptionsNotSupported: 0x9e,
  connectionRateExceeded: 0x9f,
  maximumConnectTime: 0xa0,
  subscriptionIdentifiersNotSupported: 0xa1,
  wildcardSubscriptionsNotSupported: 0xa2,
} as const

interface PropertyValues {
  payloadFormatIndicator: number
  messageExpiryInterval: number
  contentType: string
  responseTopic: string
  correlationData: Buffer
  /** A SUBSCRIBE has one at most. */
  subscriptionIdentifiers: readonly number[]
  sessionExpiryInterval: number
  assignedClientIdentifier: string
  serverKeepAlive: number
  authenticationMethod: string
  authenticationData: Buffer
  requestProblemInformation: number
  willDelayInterval: number
  requestResponseInformation: number
  responseInformation: string
  serverReference: string
  reasonString: string
  receiveMaximum: number
  topicAliasMaximum: number
  topicAlias: number
  maximumQos: number
  retainAvailable: number
  userProperties: UserProperties
  maximumPacketSize: number
  wildcardSubscriptionAvailable: number
  subscriptionIdentifiersAvailable: number
  sharedSubscriptionAvailable: number
}

/** By their names in the standard. Intervals are in seconds, and flags are 0 or 1. */
export type Properties = { readonly [Name in keyof PropertyValues]?: PropertyValues[Name] | undefined }

interface WithProperties {
  /** Undefined if there are none. Versions before 5 are sent none. */
  readonly properties?: Properties | undefined
}

export interface Will extends WithProperties {
  readonly topic: string
  readonly payload: Buffer
  readonly qos: Qos
  readonly retain: boolean
}

export interface Connect extends WithProperties {
  readonly type: 'connect'
  readonly version: Version
  readonly clientId: string
  /** Called Clean Session before MQTT 5. */
  readonly cleanStart: boolean
  readonly keepAliveSeconds: number
  readonly will?: Will | undefined
  readonly username?: string | undefined
  readonly password?: Buffer | undefined
}

export interface Connack extends WithProperties {
  readonly type: 'connack'
  readonly sessionPresent: boolean
  readonly reason: number
}

export interface Publish extends WithProperties {
  readonly type: 'publish'
  /** A valid topic name, or empty if a topic alias stands for it. */
  readonly topic: string
  readonly payload: Buffer
  readonly qos: Qos
  readonly retain: boolean
  readonly dup: boolean
  /** 0 at QoS 0. */
  readonly id: number
}

export interface Ack extends WithProperties {
  readonly type: 'puback' | 'pubrec' | 'pubrel' | 'pubcomp'
  readonly id: number
  readonly reason: number
}

export interface SubscriptionRequest {
  /** As sent, and not yet checked: see `parseSubscription`. */
  readonly filter: string
  readonly qos: Qos
  readonly noLocal: boolean
  readonly retainAsPublished: boolean
  /** Send retained messages 0: always, 1: if the subscription is new, 2: never. */
  readonly retainHandling: 0 | 1 | 2
}

export interface Subscribe extends WithProperties {
  readonly type: 'subscribe'
  readonly id: number
  readonly subscriptions: readonly SubscriptionRequest[]
}

export interface Unsubscribe extends WithProperties {
  readonly type: 'unsubscribe'
  readonly id: number
  readonly filters: readonly string[]
}

export interface SubscriptionAck extends WithProperties {
  readonly type: 'suback' | 'unsuback'
  readonly id: number
  /** One for each filter. An UNSUBACK before MQTT 5 carries none. */
  readonly reasons: readonly number[]
}

export interface Ping {
  readonly type: 'pingreq' | 'pingresp'
}

export interface Disconnect extends WithProperties {
  readonly type: 'disconnect'
  readonly reason: number
}

export interface Auth extends WithProperties {
  readonly type: 'auth'
  readonly reason: number
}

export type Packet =
  Connect | Connack | Publish | Ack | Subscribe | Unsubscribe | SubscriptionAck | Ping | Disconnect | Auth

/** Why a connection's bytes cannot be read any further. */
export class Refusal extends Error {
  override readonly name = 'Refusal'
  readonly reason: number

  /** The sentence quotes none of the client's text, so it is safe in a log and as a reason string. */
  constructor(reason: number, sentence: string) {
    super(sentence)
    this.reason = reason
  }
}

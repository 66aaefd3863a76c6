import type { Message, Publication, Qos } from './message.ts'
import type { Version } from './wire/packets.ts'

/**
 * What the broker keeps on disk. The store takes no decisions about MQTT: it holds rows and hands them back.
 * Reads are synchronous. They see every commit that has resolved, and may see the one that is pending.
 */
export interface MqttStore {
  /**
   * Called at the start, and again after a commit has failed, never while one is pending. Forgets the entries of
   * every queue that is neither a saved session's `id` nor a saved subscription's `sharedQueue`, and takes every
   * client as disconnected.
   */
  load(): Saved | Promise<Saved>

  /**
   * Makes the record for a publication, without storing it. The broker may never commit it.
   * It gives a promise only when it has to wait, as for a script. Until that settles, the broker admits nothing
   * more from the same connection. A throw or a rejection closes that connection.
   */
  admit(publication: Publication, origin: Origin): Admission | Promise<Admission>

  /**
   * Applies the changes in order, all or none, and resolves once they would survive a power cut.
   * The broker has one commit pending at most, and gathers the next meanwhile, so there is no need to wait for more.
   * After a rejection it closes every connection, forgets what it holds in memory and calls `load`.
   * Removing what is not there is no error, and neither is a reference to a record that has gone.
   */
  commit(changes: readonly Change[]): Promise<void>

  /**
   * A record's message, as `admit` or `outbox` gave it. Undefined once neither its table nor a retained copy holds it.
   * The store may then remove the entries that refer to it, but not the flights.
   */
  read(record: RecordRef): Message | undefined

  /** The first entries of a queue whose sequence is above `afterSequence`, in rising order. */
  entries(queue: number, afterSequence: number, countMax: number): Entry[]

  /**
   * The first retained messages whose topic starts with `prefix` and comes after `afterTopic`, in the order of their
   * topics' UTF-8 bytes. The store may remove those that have expired.
   */
  retained(prefix: string, afterTopic: string, countMax: number): Retained[]

  /** The oldest records that were inserted by other means than `admit`, and are still to be routed. */
  outbox(countMax: number): Outgoing[]

  /** Calls `wake` whenever the outbox may have grown. Returns a function that stops the calls. */
  watchOutbox(wake: () => void): () => void
}

/**
 * Names a record, in a way that only the store knows. It keeps no payload alive. One from `admit` is good from its
 * `record` change on, in that commit and in later ones.
 */
export type RecordRef = object

export interface Origin {
  readonly clientId: string
  readonly user: string | undefined
  /** Undefined at QoS 0, and for a will. */
  readonly packetId: number | undefined
  readonly isWill: boolean
}

/** The store may hang more on this: the same object comes back in the `record` change. */
export interface Admitted {
  readonly record: RecordRef
  readonly message: Message
}

export interface Declined {
  /** Implementation specific error, topic name invalid, quota exceeded or payload format invalid. */
  readonly refused: 0x83 | 0x90 | 0x97 | 0x99
  /** For the client and the log. */
  readonly reason: string
}

export type Admission = Admitted | Declined

export interface Outgoing {
  readonly id: number
  readonly record: RecordRef
}

export interface Retained {
  readonly topic: string
  readonly sequence: number
  readonly record: RecordRef
}

/** How one subscriber is to get a message. */
export interface Terms {
  readonly qos: Qos
  readonly retain: boolean
  readonly subscriptionIds: readonly number[]
}

/** A message that waits in a queue. */
export interface MessageEntry extends Terms {
  readonly sequence: number
  readonly record: RecordRef
}

/** Stands in a queue for all the retained messages that a new subscription has still to get. */
export interface RetainedEntry {
  readonly sequence: number
  readonly filter: string
  readonly afterTopic: string
}

export type Entry = MessageEntry | RetainedEntry

/** A message that was sent at QoS 1 or 2, and whose exchange is not complete. */
export interface Flight extends MessageEntry {
  readonly packetId: number
  /** PUBREC has come, so PUBREL is what is sent again. */
  readonly released: boolean
}

export interface SessionRow {
  /** Also names its queue. */
  readonly id: number
  readonly clientId: string
  readonly user: string | undefined
  readonly expirySeconds: number
  /** Undefined while it is connected. */
  readonly leftAtMs: number | undefined
}

export interface Subscription {
  /** As the client wrote it, with any `$share/name/`. */
  readonly filter: string
  readonly qos: Qos
  readonly noLocal: boolean
  readonly retainAsPublished: boolean
  readonly subscriptionId: number | undefined
  /** The queue of its group, if it is shared. */
  readonly sharedQueue: number | undefined
}

/** It stands alone: its session may have ended, or never have been saved. */
export interface Will {
  readonly id: number
  readonly clientId: string
  readonly user: string | undefined
  readonly publication: Publication
  readonly delaySeconds: number
  /** Undefined while its client is connected. */
  readonly dueAtMs: number | undefined
}

export interface Client {
  readonly clientId: string
  readonly user: string | undefined
  readonly address: string
  readonly protocolVersion: Version
}

export interface SavedSession extends SessionRow {
  readonly subscriptions: readonly Subscription[]
  /** In the order of their sequence. */
  readonly flights: readonly Flight[]
  /** The packet ids of the client's QoS 2 publishes that await PUBREL. */
  readonly receipts: readonly number[]
}

export interface Saved {
  /** What the last `reserve` said, or 0. */
  readonly reserved: number
  readonly sessions: readonly SavedSession[]
  readonly wills: readonly Will[]
}

/** Each `put…` replaces the row that has the same key, which its `remove…` names. */
export type Change =
  | { readonly type: 'record'; readonly admitted: Admitted }
  | { readonly type: 'removeOutgoing'; readonly id: number }
  /** Sequences, and the ids of sessions, queues and wills, are whole numbers up to this, and never used twice. */
  | { readonly type: 'reserve'; readonly upTo: number }
  /** Keeps a copy, by its topic, that outlives the record. */
  | {
      readonly type: 'putRetained'
      readonly sequence: number
      readonly record: RecordRef
      readonly message: Message
    }
  | { readonly type: 'removeRetained'; readonly topic: string }
  | { readonly type: 'putEntry'; readonly queue: number; readonly entry: Entry }
  | { readonly type: 'removeEntry'; readonly queue: number; readonly sequence: number }
  /** The queue is never read again, so a long one may be cleared bit by bit. */
  | { readonly type: 'removeQueue'; readonly queue: number }
  | { readonly type: 'putSession'; readonly session: SessionRow }
  /** With its subscriptions, flights and receipts. Its queue has a change of its own. */
  | { readonly type: 'removeSession'; readonly session: number }
  | { readonly type: 'putSubscription'; readonly session: number; readonly subscription: Subscription }
  | { readonly type: 'removeSubscription'; readonly session: number; readonly filter: string }
  | { readonly type: 'putFlight'; readonly session: number; readonly flight: Flight }
  | { readonly type: 'removeFlight'; readonly session: number; readonly packetId: number }
  | { readonly type: 'putReceipt'; readonly session: number; readonly packetId: number }
  | { readonly type: 'removeReceipt'; readonly session: number; readonly packetId: number }
  | { readonly type: 'putWill'; readonly will: Will }
  | { readonly type: 'removeWill'; readonly id: number }
  /** Comes before the client's records, though `admit` may be called before it is committed. */
  | { readonly type: 'connected'; readonly client: Client; readonly atMs: number }
  | { readonly type: 'disconnected'; readonly clientId: string; readonly atMs: number }

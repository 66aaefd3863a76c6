import { type Broker, heartbeatV4, joinGroupV7, leaveGroupV4, syncGroupV5 } from '@platformatic/kafka'
import { closedError, isKafkaError } from '../errors.ts'
import { type Line, REQUEST_TIMEOUT_MS } from '../line.ts'
import {
  decodeAssignment,
  encodeSubscription,
  PROTOCOL_NAME,
  PROTOCOL_TYPE,
  type Share,
  type Subscription,
} from './consumer-protocol.ts'
import type { Group } from './group.ts'
import { allot } from './leader.ts'
import { groupInUse } from './problems.ts'

/** Who sends a request to a group. */
export interface Identity {
  readonly memberId: string
  readonly generation: number
}

export const OUTSIDER: Identity = { memberId: '', generation: -1 }

const HEARTBEAT_TIMEOUT_MS_MIN = 2000

/** How long a rebalance may take: it waits a session for members to join, and another for the leader. */
export function rebalanceLimitMs(sessionTimeoutMs: number): number {
  return 2 * sessionTimeoutMs + REQUEST_TIMEOUT_MS
}

/** One member's requests in Kafka's classic group protocol. It repeats none by itself. */
export class Seat implements Identity {
  memberId = OUTSIDER.memberId
  generation = OUTSIDER.generation
  readonly #group: Group
  readonly #sessionTimeoutMs: number
  /** Its own, so that a heartbeat never waits behind another request. */
  #heartbeatLine: Line | undefined
  #joinLine: Line | undefined
  #naming: Promise<void> | undefined
  #closed = false

  constructor(group: Group, sessionTimeoutMs: number) {
    this.#group = group
    this.#sessionTimeoutMs = sessionTimeoutMs
  }

  /** Takes part in a rebalance, as its leader if chosen. */
  async join(subscription: Subscription): Promise<Share> {
    const group = this.#group.name
    const coordinator = await this.#group.coordinator()
    const line = this.#openLine(coordinator, rebalanceLimitMs(this.#sessionTimeoutMs))
    this.#joinLine = line
    try {
      if (!this.memberId) {
        this.#naming = this.#askForId(coordinator, subscription)
        await this.#naming
      }
      const joined = await line.send(joinGroupV7.api, ...this.#joinRequest(subscription))
      this.generation = joined.generationId
      const allotments = joined.leader === this.memberId ? allot(joined.members) : []
      const { assignment } = await line.send(
        syncGroupV5.api,
        group,
        this.generation,
        this.memberId,
        null,
        PROTOCOL_TYPE,
        PROTOCOL_NAME,
        allotments,
      )
      const share = decodeAssignment(assignment)
      if (share) return share
      // A group of the newer protocol lets anyone in, and has just given us partitions of its own readers.
      await this.#leave()
      throw groupInUse(group)
    } finally {
      line.close()
    }
  }

  /** Resolves if this member's generation is still the group's, and no rebalance has begun. */
  async heartbeat(): Promise<void> {
    if (!this.#heartbeatLine || this.#heartbeatLine.closed) {
      const coordinator = await this.#group.coordinator()
      // Short enough to find another coordinator within the session.
      const timeoutMs = Math.max(HEARTBEAT_TIMEOUT_MS_MIN, this.#sessionTimeoutMs / 2)
      this.#heartbeatLine = this.#openLine(coordinator, Math.min(timeoutMs, REQUEST_TIMEOUT_MS))
    }
    await this.#heartbeatLine.send(heartbeatV4.api, this.#group.name, this.generation, this.memberId, null)
  }

  /** Makes the next request look for the coordinator again. */
  disconnect(): void {
    this.#heartbeatLine?.close()
    this.#group.forgetCoordinator()
  }

  /** Makes the next join that of a newcomer. */
  forgetIdentity(): void {
    Object.assign(this, OUTSIDER)
  }

  /** Fails the requests under way, and tells the group, so that it need not wait for the session to end. */
  async close(): Promise<void> {
    this.#closed = true
    this.#heartbeatLine?.close()
    this.#joinLine?.close()
    // An id that was handed out and never used would hold up the next rebalance for a whole session.
    await this.#naming?.catch(() => {})
    await this.#leave()
  }

  async #leave(): Promise<void> {
    const { memberId } = this
    if (!memberId) return
    await this.#group.send(leaveGroupV4.api, this.#group.name, [{ memberId, groupInstanceId: null }])
    this.forgetIdentity()
  }

  /** The coordinator refuses a newcomer's first request at once, and gives the id to come back with. */
  async #askForId(coordinator: Broker, subscription: Subscription): Promise<void> {
    const { memberId } = await this.#group.client
      .send(coordinator, joinGroupV7.api, ...this.#joinRequest(subscription))
      .catch((error: unknown) => {
        if (!isKafkaError(error, 'MEMBER_ID_REQUIRED')) throw error
        return error.response as joinGroupV7.JoinGroupResponse
      })
    this.memberId = memberId ?? ''
  }

  #joinRequest(subscription: Subscription): joinGroupV7.JoinGroupRequest {
    const protocols = [{ name: PROTOCOL_NAME, metadata: encodeSubscription(subscription) }]
    // A member joins a rebalance without first ending its work, so it needs no longer than a session.
    const timeoutMs = this.#sessionTimeoutMs
    return [this.#group.name, timeoutMs, timeoutMs, this.memberId, null, PROTOCOL_TYPE, protocols]
  }

  #openLine(coordinator: Broker, timeoutMs: number): Line {
    if (this.#closed) throw closedError()
    return this.#group.client.openLine(coordinator, timeoutMs)
  }
}

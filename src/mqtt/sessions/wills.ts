import { messageOf } from '../../model/problem.ts'
import type { Publication } from '../message.ts'
import type { Admission, Will } from '../store.ts'
import type { Context } from './context.ts'
import type { Router } from './router.ts'
import type { Session } from './session.ts'

/** An estimate of the memory that each string or buffer of a will takes beside its content. */
const PART_BYTES = 64

interface Kept {
  readonly will: Will
  readonly cancelTimer?: () => void
}

/** Keeps each client's will on disk until it is revoked, or removed in the commit that publishes it. */
export class Wills {
  /** About what those that wait take of memory. */
  heldBytes = 0
  readonly #context: Context
  readonly #router: Router
  readonly #byClient = new Map<string, Kept>()
  readonly #admitting = new Map<string, Promise<unknown>>()
  #isStopped = false

  constructor(context: Context, router: Router) {
    this.#context = context
    this.#router = router
  }

  /** A client that was connected when the broker stopped has its whole delay from now on. */
  restore(will: Will, hasSession: boolean): void {
    if (hasSession && !this.#byClient.has(will.clientId)) this.#countDown(will)
    else this.#publish(will)
  }

  keep({ clientId, user }: Session, publication: Publication, delaySeconds: number): void {
    const { journal } = this.#context
    const will = { id: journal.nextNumber(), clientId, user, publication, delaySeconds, dueAtMs: undefined }
    journal.add({ type: 'putWill', will })
    journal.weigh(publication.payload.length)
    this.#hold({ will })
  }

  revoke(clientId: string): void {
    const will = this.#take(clientId)
    if (will) this.#context.journal.add({ type: 'removeWill', id: will.id })
  }

  /** The connection has ended without a DISCONNECT that revokes the will. */
  startDelay(clientId: string): void {
    const will = this.#take(clientId)
    if (will) this.#countDown(will)
  }

  publishNow(clientId: string): void {
    const will = this.#take(clientId)
    if (will) this.#publish(will)
  }

  /** Settles once a will that waits for a script is published. The client's next words must not overtake it. */
  underWay(clientId: string): Promise<unknown> | undefined {
    return this.#admitting.get(clientId)
  }

  /** They stay in the store for the next start. */
  stop(): void {
    this.#isStopped = true
    for (const { cancelTimer } of this.#byClient.values()) cancelTimer?.()
  }

  #hold(kept: Kept): void {
    this.#byClient.set(kept.will.clientId, kept)
    this.heldBytes += bytesOf(kept.will)
  }

  #take(clientId: string): Will | undefined {
    const kept = this.#byClient.get(clientId)
    if (!kept) return undefined
    this.#byClient.delete(clientId)
    this.heldBytes -= bytesOf(kept.will)
    kept.cancelTimer?.()
    return kept.will
  }

  #countDown(will: Will): void {
    const { clock, journal } = this.#context
    const nowMs = clock.nowMs()
    const dueAtMs = will.dueAtMs ?? nowMs + will.delaySeconds * 1000
    if (dueAtMs <= nowMs) {
      this.#publish(will)
      return
    }
    if (will.dueAtMs === undefined) journal.add({ type: 'putWill', will: { ...will, dueAtMs } })
    const cancelTimer = clock.after(dueAtMs - nowMs, () => this.publishNow(will.clientId))
    this.#hold({ will, cancelTimer })
  }

  #publish(will: Will): void {
    const admission = this.#admit(will)
    if (!(admission instanceof Promise)) {
      this.#finish(will, admission)
      return
    }
    const { clientId } = will
    // After a crash it is due, whatever becomes of its client.
    this.#context.journal.add({ type: 'putWill', will: { ...will, dueAtMs: 0 } })
    const finished = Promise.all([admission.catch(failure), this.underWay(clientId)])
      .then(([outcome]) => {
        if (this.#admitting.get(clientId) === finished) this.#admitting.delete(clientId)
        if (!this.#isStopped) this.#finish(will, outcome)
      })
      .catch((error) => this.#context.journal.fail(error))
    this.#admitting.set(clientId, finished)
  }

  #admit({ clientId, user, publication }: Will): Admission | Promise<Admission> {
    const { access, store } = this.#context
    if (!access.rightsOf(user, clientId).mayPublish(publication.topic)) {
      return failure('The client may no longer publish to this topic.')
    }
    try {
      return store.admit(publication, { clientId, user, packetId: undefined, isWill: true })
    } catch (error) {
      return failure(error)
    }
  }

  #finish({ id, clientId, publication }: Will, admission: Admission): void {
    const { journal, traffic, warn } = this.#context
    journal.add({ type: 'removeWill', id })
    if ('refused' in admission) {
      traffic.refused++
      warn({ clientId, topic: publication.topic, cause: admission.reason }, 'an MQTT will is not published')
    } else this.#router.publish(admission, clientId, publication.payload)
  }
}

function bytesOf({ publication: { topic, payload, properties } }: Will): number {
  const { contentType, responseTopic, correlationData, userProperties = [] } = properties
  const parts = [topic, payload, contentType, responseTopic, correlationData, ...userProperties.flat()]
  return parts.reduce((sum, part) => sum + PART_BYTES + (part?.length ?? 0), 0)
}

function failure(cause: unknown): Admission {
  return { refused: 0x83, reason: messageOf(cause) }
}

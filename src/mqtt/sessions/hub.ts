import type { Client, Saved } from '../store.ts'
import { Reason, Refusal } from '../wire/packets.ts'
import type { Context, Surroundings } from './context.ts'
import { Journal } from './journal.ts'
import { KeepAlive } from './keep-alive.ts'
import { Outbox } from './outbox.ts'
import { Router } from './router.ts'
import { Session } from './session.ts'
import { Wills } from './wills.ts'

/** A session that asks for this never expires. */
export const FOREVER_SECONDS = 2 ** 32 - 1

/** A connection that holds a session. */
export interface Holder {
  /** Leaves the session at once, and ends the connection after what it is owed. */
  dismiss(refusal: Refusal): void
  /** Ends the connection now, as what it is owed will never be durable. */
  abort(): void
}

export interface Claim {
  readonly clientId: string
  readonly user: string | undefined
  readonly cleanStart: boolean
  readonly expirySeconds: number
}

/** All that the broker holds in memory, and the life of each session. A failed commit ends it, and another is loaded. */
export class Hub {
  readonly context: Context
  readonly router: Router
  readonly wills: Wills
  readonly keepAlive: KeepAlive
  readonly sessions = new Map<string, Session>()
  readonly holders = new Map<Session, Holder>()
  readonly #outbox: Outbox
  readonly #cancelExpiries = new Map<Session, () => void>()
  /** Also those that have left their session and wait for their last packets. */
  readonly #lingering = new Set<Holder>()
  #savedCount = 0
  #isStopped = false

  constructor(surroundings: Surroundings, saved: Saved, failed: (error: unknown) => void) {
    const journal = new Journal(surroundings.store, saved.reserved, (error) => {
      this.#abort()
      failed(error)
    })
    this.context = { ...surroundings, journal }
    this.router = new Router(this.context)
    this.wills = new Wills(this.context, this.router)
    this.keepAlive = new KeepAlive(surroundings.clock)
    this.#outbox = new Outbox(this.context, this.router)
    try {
      this.#restore(saved)
    } catch (error) {
      journal.fail(error)
    }
  }

  /** What clients leave behind outlasts them and a restart, so nothing else bounds it. */
  get isFull(): boolean {
    return this.router.heldBytes + this.wills.heldBytes >= this.context.settings.sessionMemoryMax
  }

  /** Why the client cannot have its session, if it cannot. */
  objection({ clientId, user, expirySeconds }: Claim, willDelaySeconds: number): Refusal | undefined {
    const { users = {}, sessionsMax } = this.context.settings
    const held = this.sessions.get(clientId)
    if (held?.user !== undefined && held.user !== user && Object.hasOwn(users, held.user)) {
      return new Refusal(Reason.notAuthorized, 'Another user has a session with this client id.')
    }
    if (expirySeconds > 0 && !held?.isSaved && this.#savedCount >= sessionsMax) {
      return new Refusal(
        Reason.quotaExceeded,
        'The broker keeps no more sessions, as mqtt.sessionsMax is reached.',
      )
    }
    if (expirySeconds > 0 && willDelaySeconds > 0 && this.isFull) {
      return new Refusal(
        Reason.quotaExceeded,
        'The broker keeps no more delayed wills, as mqtt.sessionMemoryMax is reached.',
      )
    }
    return undefined
  }

  /** Takes the session from any other connection, or starts one. `enter` must follow. */
  claim({ clientId, user, cleanStart, expirySeconds }: Claim): { session: Session; isPresent: boolean } {
    const held = this.sessions.get(clientId)
    const holder = held && this.holders.get(held)
    holder?.dismiss(new Refusal(Reason.sessionTakenOver, 'Another connection has taken this client id.'))
    const left = this.sessions.get(clientId)
    if (left && (cleanStart || left.user !== user)) this.#end(left)
    const present = this.sessions.get(clientId)
    const session =
      present ?? this.#add(new Session(this.context, { clientId, user, isSaved: expirySeconds > 0 }))
    this.#cancelExpiry(session)
    this.wills.revoke(clientId)
    session.expirySeconds = expirySeconds
    session.leftAtMs = undefined
    session.save()
    return { session, isPresent: present !== undefined }
  }

  enter(session: Session, holder: Holder, client: Client): void {
    const { journal, clock } = this.context
    this.holders.set(session, holder)
    journal.add({ type: 'connected', client, atMs: clock.nowMs() })
  }

  /** When the broker stops, sessions and wills stay as a crash would leave them. */
  leave(session: Session, holder: Holder): void {
    const { journal, clock } = this.context
    this.holders.delete(session)
    this.#lingering.add(holder)
    journal.afterCommit({ committed: () => this.#lingering.delete(holder) })
    journal.add({ type: 'disconnected', clientId: session.clientId, atMs: clock.nowMs() })
    session.receiver = undefined
    session.queue.rest()
    if (this.#isStopped) return
    this.#awaitReturn(session)
    this.wills.startDelay(session.clientId)
  }

  /** Resolves once all that was taken is durable, and its acknowledgements have been handed to the links. */
  async close(): Promise<void> {
    this.#stop()
    const refusal = new Refusal(Reason.serverShuttingDown, 'The broker is stopping.')
    for (const holder of this.holders.values()) holder.dismiss(refusal)
    await this.context.journal.settled()
  }

  #abort(): void {
    this.#stop()
    for (const holder of [...this.holders.values(), ...this.#lingering]) holder.abort()
  }

  #stop(): void {
    if (this.#isStopped) return
    this.#isStopped = true
    this.#outbox.stop()
    this.wills.stop()
    for (const cancel of this.#cancelExpiries.values()) cancel()
  }

  #restore({ sessions, wills }: Saved): void {
    for (const saved of sessions) this.router.add(this.#add(new Session(this.context, saved)))
    for (const session of this.sessions.values()) this.#awaitReturn(session)
    for (const will of wills.toSorted((one, other) => one.id - other.id)) {
      this.wills.restore(will, this.sessions.has(will.clientId))
    }
  }

  #add(session: Session): Session {
    this.sessions.set(session.clientId, session)
    if (session.isSaved) this.#savedCount++
    return session
  }

  #awaitReturn(session: Session): void {
    const { clock, settings } = this.context
    const nowMs = clock.nowMs()
    session.expirySeconds = Math.min(session.expirySeconds, (settings.sessionExpiryMax ?? Infinity) / 1000)
    const leftMs = (session.leftAtMs ?? nowMs) + session.expirySeconds * 1000 - nowMs
    if (leftMs <= 0) {
      this.#end(session)
      return
    }
    if (session.leftAtMs === undefined) {
      session.leftAtMs = nowMs
      session.save()
    }
    if (session.expirySeconds === FOREVER_SECONDS) return
    this.#cancelExpiries.set(
      session,
      clock.after(leftMs, () => this.#end(session)),
    )
  }

  #cancelExpiry(session: Session): void {
    this.#cancelExpiries.get(session)?.()
    this.#cancelExpiries.delete(session)
  }

  #end(session: Session): void {
    this.#cancelExpiry(session)
    this.sessions.delete(session.clientId)
    if (session.isSaved) this.#savedCount--
    this.router.remove(session)
    session.remove()
    this.wills.publishNow(session.clientId)
  }
}

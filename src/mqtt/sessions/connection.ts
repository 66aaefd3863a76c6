import type { Link, LinkHandler } from '../listen/link.ts'
import {
  type Connect,
  type Disconnect,
  type Packet,
  Reason,
  Refusal,
  type Subscribe,
  type Unsubscribe,
} from '../wire/packets.ts'
import { Feed } from './feed.ts'
import type { Grant } from './grant.ts'
import type { Holder, Hub } from './hub.ts'
import { Inlet } from './inlet.ts'
import type { Waiter } from './journal.ts'
import { TICK_MS, type Watched } from './keep-alive.ts'
import { encodeWithin, Outlet } from './outlet.ts'
import { publicationOf } from './publications.ts'
import type { Session } from './session.ts'
import { subscribeAll, subscribeFault } from './subscribing.ts'

/** One connection's share of a batch, so that a flood from one client leaves room for the others. */
const BATCH_PACKETS_MAX = 1024
/** What a filter weighs in its batch. One packet may list hundreds of thousands that change nothing. */
const FILTER_BYTES = 128

/** A client from its accepted CONNECT on. */
export class Connection implements LinkHandler, Holder, Waiter, Watched {
  readonly #hub: Hub
  readonly #link: Link
  readonly #session: Session
  readonly #outlet: Outlet
  readonly #inlet: Inlet
  readonly #feed: Feed
  readonly #wantsReasons: boolean
  readonly #mayExtendSession: boolean
  readonly #silenceMsMax: number
  #silentMs = 0
  #isGreeted = false
  #isPaused = true
  #hasLeft = false
  #batch = 0
  #batchPackets = 0

  /** The link is paused, and stays so until CONNACK is durable. */
  constructor(hub: Hub, link: Link, { properties, will }: Connect, grant: Grant) {
    const { journal } = hub.context
    const { session, isPresent } = hub.claim(grant)
    const { clientId, user } = session
    this.#hub = hub
    this.#link = link
    this.#session = session
    this.#wantsReasons = properties?.requestProblemInformation !== 0
    this.#mayExtendSession = (properties?.sessionExpiryInterval ?? 0) > 0
    this.#silenceMsMax = grant.keepAliveSeconds * 1500
    this.#outlet = new Outlet(link, journal, properties?.maximumPacketSize ?? Infinity)
    this.#inlet = new Inlet(hub, session, this.#outlet, this.#wantsReasons)
    this.#feed = new Feed(hub.context, session, this.#outlet, properties)
    session.receiver = this.#feed
    hub.enter(session, this, {
      clientId,
      user,
      address: link.remoteAddress,
      protocolVersion: link.version,
    })
    if (will)
      hub.wills.keep(session, publicationOf(will.topic, will), will.properties?.willDelayInterval ?? 0)
    if (grant.keepAliveSeconds > 0) hub.keepAlive.add(this)
    this.#outlet.send({
      type: 'connack',
      sessionPresent: isPresent,
      reason: Reason.success,
      properties: grant.told,
    })
    journal.afterCommit(this)
  }

  packet(packet: Packet): void {
    this.#silentMs = 0
    try {
      const pending = this.#handle(packet)
      if (pending) this.#waitFor(pending)
      else this.#keepToShare(packet.type !== 'pingreq')
    } catch (error) {
      this.#failed(error)
    }
  }

  refused(refusal: Refusal): void {
    this.#warn(refusal.message)
    this.#endNow(refusal)
  }

  drained(): void {
    this.#feed.pull()
  }

  closed(): void {
    this.#leave()
  }

  committed(): void {
    if (this.#isGreeted) {
      this.#resume()
      return
    }
    this.#isGreeted = true
    if (this.#hasLeft) return
    this.#feed.start()
    const will = this.#hub.wills.underWay(this.#session.clientId)
    if (will) this.#waitFor(will)
    else this.#resume()
  }

  /** Time in which the broker did not listen is not the client's silence. */
  tick(): void {
    if (!this.#isPaused) this.#silentMs += TICK_MS
    if (this.#silentMs <= this.#silenceMsMax) return
    this.dismiss(new Refusal(Reason.keepAliveTimeout, 'The client was silent for 1.5 times its keep-alive.'))
  }

  dismiss(refusal: Refusal): void {
    if (this.#hasLeft) return
    if (this.#link.version === 5) this.#outlet.send(farewell(refusal))
    this.#end()
  }

  abort(): void {
    this.#endNow(new Refusal(Reason.unspecifiedError, 'The broker cannot write to its disk.'))
  }

  #handle(packet: Packet): Promise<void> | undefined {
    switch (packet.type) {
      case 'publish':
        return this.#inlet.publish(packet)
      case 'pubrel':
        this.#inlet.release(packet)
        break
      case 'puback':
      case 'pubrec':
      case 'pubcomp':
        this.#feed.acknowledged(packet)
        break
      case 'subscribe':
        this.#subscribe(packet)
        break
      case 'unsubscribe':
        this.#unsubscribe(packet)
        break
      case 'pingreq':
        this.#outlet.sendSoon({ type: 'pingresp' })
        break
      case 'disconnect':
        this.#disconnect(packet)
        break
      default:
        throw new Refusal(Reason.protocolError, `${packet.type.toUpperCase()} is not expected.`)
    }
    return undefined
  }

  #subscribe(packet: Subscribe): void {
    const fault = subscribeFault(packet, this.#link.version)
    if (fault) throw fault
    this.#hub.context.journal.weigh(packet.subscriptions.length * FILTER_BYTES)
    const verdicts = subscribeAll(this.#hub, this.#session, packet)
    const reasonString = verdicts.find(({ sentence }) => sentence)?.sentence
    if (reasonString) {
      this.#hub.context.warn(
        { clientId: this.#session.clientId, cause: reasonString },
        'an MQTT subscription is refused',
      )
    }
    const properties = reasonString && this.#wantsReasons ? { reasonString } : undefined
    this.#outlet.send({
      type: 'suback',
      id: packet.id,
      reasons: verdicts.map(({ reason }) => reason),
      properties,
    })
  }

  #unsubscribe({ id, filters }: Unsubscribe): void {
    this.#hub.context.journal.weigh(filters.length * FILTER_BYTES)
    const reasons = filters.map((filter) =>
      this.#hub.router.unsubscribe(this.#session, filter) ? Reason.success : Reason.noSubscriptionExisted,
    )
    this.#outlet.send({ type: 'unsuback', id, reasons })
  }

  #disconnect({ reason, properties }: Disconnect): void {
    const expirySeconds = properties?.sessionExpiryInterval
    if (expirySeconds && !this.#mayExtendSession) {
      throw new Refusal(Reason.protocolError, 'DISCONNECT sets a session expiry, though CONNECT set none.')
    }
    if (expirySeconds !== undefined) this.#session.expirySeconds = expirySeconds
    if (reason === Reason.success) this.#hub.wills.revoke(this.#session.clientId)
    this.#end()
  }

  /** A client that sends faster than the disk takes it is not read until the commit. */
  #keepToShare(mayAddToBatch = true): void {
    const { journal } = this.#hub.context
    this.#batchPackets = this.#batch === journal.batch ? this.#batchPackets + 1 : 1
    this.#batch = journal.batch
    if (this.#batchPackets < BATCH_PACKETS_MAX && !(mayAddToBatch && journal.isFull)) return
    this.#pause()
    journal.afterCommit(this)
  }

  #waitFor(pending: Promise<unknown>): void {
    this.#pause()
    pending.then(
      () => {
        this.#resume()
        this.#keepToShare()
      },
      (error) => this.#failed(error),
    )
  }

  #pause(): void {
    this.#isPaused = true
    this.#link.pause()
  }

  #resume(): void {
    if (this.#hasLeft) return
    this.#isPaused = false
    this.#link.resume()
  }

  #failed(error: unknown): void {
    if (error instanceof Refusal) {
      this.#warn(error.message)
      this.dismiss(error)
    } else {
      this.#hub.context.warn(
        { err: error, clientId: this.#session.clientId },
        'an MQTT packet could not be handled',
      )
      this.dismiss(
        new Refusal(Reason.unspecifiedError, 'The broker could not handle the packet. See its log.'),
      )
    }
  }

  #warn(cause: string): void {
    const details = { clientId: this.#session.clientId, address: this.#link.remoteAddress, cause }
    this.#hub.context.warn(details, 'an MQTT connection is closed')
  }

  #end(): void {
    this.#pause()
    this.#outlet.end()
    this.#leave()
  }

  #endNow(refusal: Refusal): void {
    const isOwed = this.#isGreeted && this.#link.version === 5
    const bytes = isOwed && encodeWithin(farewell(refusal), 5, this.#outlet.packetBytesMax)
    if (bytes) this.#link.write(bytes)
    this.#link.end()
    this.#leave()
  }

  #leave(): void {
    if (this.#hasLeft) return
    this.#hasLeft = true
    this.#inlet.stop()
    this.#feed.stop()
    this.#hub.keepAlive.remove(this)
    this.#hub.leave(this.#session, this)
  }
}

function farewell({ reason, message }: Refusal): Disconnect {
  return { type: 'disconnect', reason, properties: { reasonString: message } }
}

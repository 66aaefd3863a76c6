import type { Admission } from '../store.ts'
import { type Ack, type Publish, Reason, Refusal } from '../wire/packets.ts'
import type { Hub } from './hub.ts'
import type { Outlet } from './outlet.ts'
import { publicationOf } from './publications.ts'
import type { Session } from './session.ts'

/** The store's sentence may quote a topic, which alone can fill a string. */
const SENTENCE_LENGTH_MAX = 1000

/** Takes what one connection publishes. It throws a `Refusal` for what ends the connection. */
export class Inlet {
  readonly #hub: Hub
  readonly #session: Session
  readonly #outlet: Outlet
  readonly #wantsReasons: boolean
  #aliases: Map<number, string> | undefined
  /** The QoS 2 publishes of this connection that await PUBREL. */
  #unreleased = 0
  #isStopped = false

  constructor(hub: Hub, session: Session, outlet: Outlet, wantsReasons: boolean) {
    this.#hub = hub
    this.#session = session
    this.#outlet = outlet
    this.#wantsReasons = wantsReasons
  }

  /** A publish that still waits for the store is dropped. It was not acknowledged, so its client sends it again. */
  stop(): void {
    this.#isStopped = true
  }

  /** If it gives a promise, the connection's next packet must wait for it. */
  publish(packet: Publish): Promise<void> | undefined {
    const topic = this.#topicOf(packet)
    const { clientId, user, rights } = this.#session
    if (packet.qos === 2 && this.#isRepeat(packet)) this.#acknowledge(packet)
    else if (!rights.mayPublish(topic)) {
      this.#refuse(packet, topic, Reason.notAuthorized, 'The client may not publish to this topic.')
    } else {
      const origin = { clientId, user, packetId: packet.qos === 0 ? undefined : packet.id, isWill: false }
      const admission = this.#hub.context.store.admit(publicationOf(topic, packet), origin)
      if (admission instanceof Promise) return this.#takeLater(packet, topic, admission)
      this.#take(packet, topic, admission)
    }
    return undefined
  }

  /**
   * An unknown id is most likely one whose PUBCOMP was lost. It is not reported as unknown, as MQTT.js would then
   * fail a publish that is stored, and the program would publish it again.
   */
  release({ id }: Ack): void {
    if (this.#session.removeReceipt(id) && this.#unreleased > 0) this.#unreleased--
    this.#outlet.send({ type: 'pubcomp', id, reason: Reason.success })
  }

  #topicOf({ topic, properties }: Publish): string {
    const alias = properties?.topicAlias
    if (alias === undefined) return topic
    const { topicAliasesMax } = this.#hub.context.settings
    if (alias > topicAliasesMax) {
      throw new Refusal(
        Reason.topicAliasInvalid,
        `The topic alias is ${alias}, and the limit is ${topicAliasesMax}.`,
      )
    }
    this.#aliases ??= new Map()
    if (topic !== '') this.#aliases.set(alias, topic)
    const known = this.#aliases.get(alias)
    if (known === undefined)
      throw new Refusal(Reason.protocolError, `The topic alias ${alias} has not been set.`)
    return known
  }

  /** Only QoS 2 is held to the receive maximum. A client that runs ahead at QoS 1 is just read more slowly. */
  #isRepeat({ id }: Publish): boolean {
    if (this.#session.hasReceipt(id)) return true
    const { receiveMax } = this.#hub.context.settings
    if (this.#outlet.link.version < 5 || this.#unreleased < receiveMax) return false
    throw new Refusal(Reason.receiveMaximumExceeded, `More than ${receiveMax} messages await their PUBREL.`)
  }

  async #takeLater(packet: Publish, topic: string, pending: Promise<Admission>): Promise<void> {
    const admission = await pending
    if (!this.#isStopped) this.#take(packet, topic, admission)
  }

  #take(packet: Publish, topic: string, admission: Admission): void {
    if ('refused' in admission) {
      this.#refuse(packet, topic, admission.refused, admission.reason)
      return
    }
    if (packet.qos === 2) {
      this.#session.putReceipt(packet.id)
      this.#unreleased++
    }
    this.#acknowledge(packet)
    this.#hub.router.publish(admission, this.#session.clientId, packet.payload)
  }

  #acknowledge({ qos, id }: Publish): void {
    if (qos > 0) this.#outlet.send({ type: qos === 1 ? 'puback' : 'pubrec', id, reason: Reason.success })
  }

  #refuse({ qos, id }: Publish, topic: string, reason: number, sentence: string): void {
    const { traffic, warn } = this.#hub.context
    traffic.refused++
    warn({ clientId: this.#session.clientId, topic, cause: sentence }, 'an MQTT publish is refused')
    if (qos === 0) return
    // Before MQTT 5 an acknowledgement cannot say no, and a yes would claim that the message is on disk.
    if (this.#outlet.link.version < 5) throw new Refusal(reason, sentence)
    const properties = this.#wantsReasons
      ? { reasonString: sentence.slice(0, SENTENCE_LENGTH_MAX) }
      : undefined
    this.#outlet.send({ type: qos === 1 ? 'puback' : 'pubrec', id, reason, properties })
  }
}

import { randomUUID } from 'node:crypto'
import type { Link, LinkHandler } from '../listen/link.ts'
import { type Connect, type Packet, Reason, Refusal } from '../wire/packets.ts'
import { Connection } from './connection.ts'
import type { Surroundings } from './context.ts'
import { grantFor } from './grant.ts'
import type { Hub } from './hub.ts'
import { encodeWithin } from './outlet.ts'

/** Each session keeps its id in memory. */
const CLIENT_ID_BYTES_MAX = 1024

/** Answers a link's CONNECT, and from then on passes its events to the connection. */
export class Reception implements LinkHandler {
  readonly #link: Link
  readonly #surroundings: Surroundings
  readonly #currentHub: () => Hub | undefined
  #connection: Connection | undefined
  #isClosed = false

  constructor(link: Link, surroundings: Surroundings, currentHub: () => Hub | undefined) {
    this.#link = link
    this.#surroundings = surroundings
    this.#currentHub = currentHub
  }

  packet(packet: Packet): void {
    if (packet.type === 'connect') this.#receive(packet)
    else this.#connection?.packet(packet)
  }

  refused(refusal: Refusal): void {
    if (this.#connection) this.#connection.refused(refusal)
    else this.#turnAway(refusal)
  }

  drained(): void {
    this.#connection?.drained()
  }

  closed(): void {
    this.#isClosed = true
    this.#connection?.closed()
  }

  #receive(connect: Connect): void {
    this.#link.pause()
    this.#admit(connect).catch((error) => {
      if (error instanceof Refusal) this.#turnAway(error, connect)
      else {
        this.#link.destroy()
        this.#currentHub()?.context.journal.fail(error)
      }
    })
  }

  async #admit(connect: Connect): Promise<void> {
    const { access, settings } = this.#surroundings
    const { username, password, will } = connect
    if (connect.properties?.authenticationMethod !== undefined) {
      throw new Refusal(Reason.badAuthenticationMethod, 'The broker takes only a user name and a password.')
    }
    const clientId = connect.clientId || assignedId(connect)
    if (Buffer.byteLength(clientId) > CLIENT_ID_BYTES_MAX) {
      throw new Refusal(
        Reason.clientIdentifierNotValid,
        `A client id has ${CLIENT_ID_BYTES_MAX} bytes at most.`,
      )
    }
    const entrance = await access.admit({
      clientId,
      username,
      password,
      remoteAddress: this.#link.remoteAddress,
    })
    if (this.#isClosed) return
    if (!entrance.admitted) throw new Refusal(entrance.reason, entrance.sentence)
    if (will && !entrance.rights.mayPublish(will.topic)) {
      throw new Refusal(Reason.notAuthorized, 'The client may not publish to the topic of its will.')
    }
    const hub = this.#currentHub()
    if (!hub)
      throw new Refusal(Reason.serverUnavailable, 'The broker cannot store messages now. Try again soon.')
    const grant = grantFor(connect, clientId, entrance.user, settings)
    const objection = hub.objection(grant, will?.properties?.willDelayInterval ?? 0)
    if (objection) throw objection
    this.#connection = new Connection(hub, this.#link, connect, grant)
  }

  #turnAway({ reason, message }: Refusal, connect?: Connect): void {
    const link = this.#link
    const details = {
      clientId: connect?.clientId.slice(0, CLIENT_ID_BYTES_MAX),
      address: link.remoteAddress,
      cause: message,
    }
    this.#surroundings.warn(details, 'an MQTT client is turned away')
    // Before MQTT 5, a CONNECT that breaks the protocol gets no answer.
    if (connect || link.version === 5 || reason === Reason.unsupportedProtocolVersion) {
      const connack = {
        type: 'connack',
        sessionPresent: false,
        reason,
        properties: { reasonString: message },
      } as const
      const bytes = encodeWithin(connack, link.version, connect?.properties?.maximumPacketSize ?? Infinity)
      if (bytes) link.write(bytes)
    }
    link.end()
  }
}

function assignedId({ version, cleanStart }: Connect): string {
  if (version === 5 || (version === 4 && cleanStart)) return `auto-${randomUUID()}`
  throw new Refusal(Reason.clientIdentifierNotValid, 'The client id is empty.')
}

import type { Link } from '../listen/link.ts'
import { encode } from '../wire/encode.ts'
import type { Packet, Version } from '../wire/packets.ts'
import type { Journal, Waiter } from './journal.ts'

/** What may wait for a commit on behalf of one connection, before its messages wait in its queue instead. */
const HELD_BYTES_MAX = 256 * 1024

/** What one connection is sent once one batch is durable. */
interface Parcel {
  readonly batch: number
  readonly packets: Buffer[]
  isLast: boolean
}

/** Holds back what a connection is sent until all that happened before is durable, and keeps it in order. */
export class Outlet implements Waiter {
  readonly link: Link
  readonly packetBytesMax: number
  readonly #journal: Journal
  /** Two at most: for the pending commit, and for the open batch. */
  readonly #parcels: Parcel[] = []
  #heldBytes = 0

  constructor(link: Link, journal: Journal, packetBytesMax: number) {
    this.link = link
    this.#journal = journal
    this.packetBytesMax = packetBytesMax
  }

  get isFull(): boolean {
    return this.#heldBytes >= HELD_BYTES_MAX
  }

  /** A reply that the client has no room for ends the connection, as the client would wait for it for ever. */
  send(packet: Packet): void {
    const bytes = encodeWithin(packet, this.link.version, this.packetBytesMax)
    if (bytes) this.write(bytes)
    else this.end()
  }

  /** For a reply that promises nothing. It waits only for the packets before it. */
  sendSoon(packet: Packet): void {
    if (this.#parcels.length === 0) this.link.send(packet)
    else this.send(packet)
  }

  write(bytes: Buffer): void {
    const parcel = this.#openParcel()
    if (parcel.isLast) return
    parcel.packets.push(bytes)
    this.#heldBytes += bytes.length
  }

  /** Ends the link after what it is owed. */
  end(): void {
    this.#openParcel().isLast = true
  }

  committed(): void {
    const { packets, isLast } = this.#parcels.shift() as Parcel
    for (const bytes of packets) {
      this.#heldBytes -= bytes.length
      this.link.write(bytes)
    }
    if (isLast) this.link.end()
  }

  #openParcel(): Parcel {
    const { batch } = this.#journal
    const newest = this.#parcels.at(-1)
    if (newest?.batch === batch) return newest
    const parcel = { batch, packets: [], isLast: false }
    this.#parcels.push(parcel)
    this.#journal.afterCommit(this)
    return parcel
  }
}

/** Leaves out the reason string if there is no room for it. Undefined if that is not enough. */
export function encodeWithin(packet: Packet, version: Version, bytesMax: number): Buffer | undefined {
  const bytes = encode(packet, version)
  if (bytes.length <= bytesMax) return bytes
  if (!('properties' in packet) || packet.properties?.reasonString === undefined) return undefined
  return encodeWithin(
    { ...packet, properties: { ...packet.properties, reasonString: undefined } },
    version,
    bytesMax,
  )
}

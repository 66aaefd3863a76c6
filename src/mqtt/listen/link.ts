import type { Packet, Refusal, Version } from '../wire/packets.ts'

export type Transport = 'mqtt' | 'mqtts' | 'ws' | 'wss'

/** One client's connection, whatever carries it. No method calls the handler before it returns. */
export interface Link {
  readonly transport: Transport
  readonly remoteAddress: string
  readonly remotePort: number
  /** Known once a CONNECT has named it, even one that is then refused. 4 until then. */
  readonly version: Version
  /** The client reads more slowly than it is written to. `drained` follows. */
  readonly isCongested: boolean
  /** What is sent in one turn of the event loop leaves in one write. Does nothing after the end. */
  send(packet: Packet): void
  /** Like `send`, for a packet that is encoded already. */
  write(bytes: Buffer): void
  /** No packet is handed over until `resume`, not even one that has been read. */
  pause(): void
  resume(): void
  /** Hands over no more packets, sends what was written, and closes. A client that lingers is cut off. */
  end(): void
  destroy(): void
}

export interface LinkHandler {
  /** The first is a CONNECT, and no other is. Packets that only a server may send are refused. */
  packet(packet: Packet): void
  /** The client broke the protocol. The link ends when this returns, after what it has sent. */
  refused(refusal: Refusal): void
  drained(): void
  /** Called once and last, whoever closed the link. Packets that came before the client's close come first. */
  closed(): void
}

/** Called for each new connection. One that sends no CONNECT in time is closed by the listener. */
export type Accept = (link: Link) => LinkHandler

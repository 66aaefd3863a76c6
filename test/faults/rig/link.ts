import { once } from 'node:events'
import { connect, createServer, type Server, type Socket } from 'node:net'
import { onTestFinished } from 'vitest'
import { HOST, pickPorts } from '../../../scripts/services/ports.js'

/** Makes a function that takes one connection's answers as they come, and gives what to pass on. */
export type Rewriter = (serverPort: number, ownPort: number) => (bytes: Buffer) => Buffer

interface Pair {
  readonly client: Socket
  readonly server: Socket
  /** Nothing passes any more, not even the news that one side has closed. */
  isLost: boolean
}

export interface Cut {
  readonly during: 'request' | 'answer'
  /** How much of the last chunk still arrives, from 0 to 1. */
  readonly share: number
}

/** A proxy on loopback in front of one server, whose connections can be cut, stalled and lost. */
export class Link {
  readonly port: number
  /** Totals, by which a fault is known to have been felt. */
  readonly counts = { refused: 0, cut: 0, held: 0, swallowed: 0 }
  readonly #pairs = new Set<Pair>()
  readonly #listener: Server
  #cut: Cut | undefined
  #held: (() => void)[] | undefined

  private constructor(port: number, serverPort: number, rewriter?: Rewriter) {
    this.port = port
    this.#listener = createServer({ noDelay: true }, (client) => {
      const server = connect({ host: HOST, port: serverPort, noDelay: true })
      this.#join({ client, server, isLost: false }, rewriter?.(serverPort, port))
    })
  }

  /** It ends with the test. */
  static async open(serverPort: number, rewriter?: Rewriter): Promise<Link> {
    const link = new Link((await pickPorts(['own'])).own, serverPort, rewriter)
    await once(link.#listener.listen(link.port, HOST), 'listening')
    onTestFinished(() => {
      link.#listener.close()
      link.reset()
    })
    return link
  }

  reset(): void {
    for (const { client, server } of this.#pairs) {
      if (!client.destroyed) client.resetAndDestroy()
      server.destroy()
    }
  }

  /** Resets all connections in the middle of the next such chunk. Undefined calls that off. */
  cutNext(cut: Cut | undefined): void {
    this.#cut = cut
  }

  /** Holds back all bytes, also of new connections. Returns the function that lets them pass. */
  stall(): () => void {
    const held: (() => void)[] = []
    this.#held = held
    return () => {
      this.#held = undefined
      for (const pass of held) pass()
    }
  }

  /** As when a firewall forgets them: the open connections stay silent for good, and new ones work. */
  lose(): void {
    for (const pair of this.#pairs) pair.isLost = true
  }

  #join(pair: Pair, rewrite = (bytes: Buffer): Buffer => bytes): void {
    const { client, server } = pair
    this.#pairs.add(pair)
    client.on('data', (bytes) => this.#carry(pair, 'request', bytes))
    server.on('data', (bytes) => this.#carry(pair, 'answer', rewrite(bytes)))
    client.on('error', () => {})
    server.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (code === 'ECONNREFUSED') this.counts.refused++
    })
    for (const [socket, other] of [
      [client, server],
      [server, client],
    ]) {
      socket.on('close', () => {
        if (other.destroyed) this.#pairs.delete(pair)
        else if (!pair.isLost) this.#inTurn(() => other.destroySoon())
      })
    }
  }

  #carry(pair: Pair, during: Cut['during'], bytes: Buffer): void {
    const to = during === 'request' ? pair.server : pair.client
    if (pair.isLost) {
      this.counts.swallowed++
      return
    }
    if (this.#held) this.counts.held++
    this.#inTurn(() => {
      if (this.#cut?.during !== during) return void to.write(bytes)
      to.write(bytes.subarray(0, Math.floor(bytes.length * this.#cut.share)))
      this.#cut = undefined
      this.counts.cut++
      this.reset()
    })
  }

  #inTurn(pass: () => void): void {
    if (this.#held) this.#held.push(pass)
    else pass()
  }
}

/** A broker tells its clients where to connect next. This puts the proxy's port wherever it names its own. */
export const kafkaRewriter: Rewriter = (serverPort, ownPort) => {
  const address = Buffer.alloc(HOST.length + 4, HOST)
  address.writeInt32BE(serverPort, HOST.length)
  let pending = Buffer.alloc(0)
  return (bytes) => {
    pending = Buffer.concat([pending, bytes])
    let end = 0
    while (end + 4 <= pending.length && end + 4 + pending.readInt32BE(end) <= pending.length)
      end += 4 + pending.readInt32BE(end)
    const answers = pending.subarray(0, end)
    pending = pending.subarray(end)
    for (let at = answers.indexOf(address); at >= 0; at = answers.indexOf(address, at + 1))
      answers.writeInt32BE(ownPort, at + HOST.length)
    return answers
  }
}

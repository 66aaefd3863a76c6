import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { ManualClock } from '../../../model/testing/manual-clock.ts'
import { mqttSettings } from '../../settings.ts'
import { makeIdentity } from '../../testing/certificates.ts'
import { RawClient } from '../../testing/raw-client.ts'
import type { Packet } from '../../wire/packets.ts'
import type { Link, LinkHandler, Transport } from '../link.ts'
import { type Listeners, listen } from '../listeners.ts'

export const TRANSPORTS = ['mqtt', 'mqtts', 'ws', 'wss'] as const
export const AUTHORITY = makeIdentity('authority')
export const BROKER = makeIdentity('broker', AUTHORITY)
export const TLS = { port: 0, cert: 'cert.pem', key: 'key.pem' }

/** Stands in for the broker: admits the client, sends each message back, and notes what it is told. */
export class Echo implements LinkHandler {
  readonly link: Link
  readonly events: string[] = []

  constructor(link: Link) {
    this.link = link
  }

  packet(packet: Packet): void {
    this.events.push(packet.type)
    if (packet.type === 'connect') this.link.send({ type: 'connack', sessionPresent: false, reason: 0 })
    if (packet.type === 'pingreq') this.link.send({ type: 'pingresp' })
    if (packet.type !== 'publish') return
    if (packet.topic === 'fail') throw new Error('A fault of the broker.')
    if (packet.topic === 'pause') this.link.pause()
    this.link.send(packet)
  }

  refused({ reason }: { reason: number }): void {
    this.events.push(`refused 0x${reason.toString(16)}`)
    this.link.send({ type: 'disconnect', reason })
  }

  drained(): void {
    this.events.push('drained')
  }

  closed(): void {
    this.events.push('closed')
  }
}

/** All four listeners on free ports, until the test ends. */
export class Site {
  readonly clock = new ManualClock()
  readonly echoes: Echo[] = []
  readonly log: string[] = []
  listeners!: Listeners

  static async start(changes: object = {}, files: Record<string, string> = {}): Promise<Site> {
    const site = new Site()
    const folder = mkdtempSync(join(tmpdir(), 'millrace-listen-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    const all = { 'cert.pem': BROKER.cert, 'key.pem': BROKER.key, 'ca.pem': AUTHORITY.cert, ...files }
    for (const [name, text] of Object.entries(all)) writeFileSync(join(folder, name), text)
    const note = (details: object, text: string): void =>
      void site.log.push(`${text} ${JSON.stringify(details)}`)
    site.listeners = await listen({
      settings: mqttSettings.parse({ port: 0, tls: TLS, websocket: { port: 0, securePort: 0 }, ...changes }),
      folder,
      accept: (link) => site.#accept(link),
      logger: { info: note, warn: note, error: note },
      clock: site.clock,
    })
    onTestFinished(() => site.listeners.close())
    return site
  }

  url(transport: Transport): string {
    return this.listeners.urls.find((url) => url.startsWith(`${transport}:`)) as string
  }

  /** The address of the listener, for a client that makes none of its handshakes. */
  bareUrl(transport: Transport): string {
    return this.url(transport).replace(transport, 'mqtt')
  }

  async open(transport: Transport, options: Parameters<typeof RawClient.open>[2] = {}): Promise<RawClient> {
    const client = await RawClient.open(this.url(transport), 5, { ca: AUTHORITY.cert, ...options })
    onTestFinished(() => client.destroy())
    return client
  }

  async connect(...how: Parameters<Site['open']>): Promise<{ client: RawClient; echo: Echo }> {
    const client = await this.open(...how)
    await client.connect()
    return { client, echo: this.echoes.at(-1) as Echo }
  }

  #accept(link: Link): Echo {
    const echo = new Echo(link)
    this.echoes.push(echo)
    return echo
  }
}

import { onTestFinished } from 'vitest'
import type { z } from 'zod'
import { ManualClock } from '../../model/testing/manual-clock.ts'
import { type Broker, openBroker } from '../broker.ts'
import { mqttSettings } from '../settings.ts'
import type { Connect, Properties, Version, Will } from '../wire/packets.ts'
import type { Disk } from './disk.ts'
import { FaultyStore } from './faulty-store.ts'
import { MemoryStore } from './memory-store.ts'
import { Peer } from './peer.ts'
import { RawClient } from './raw-client.ts'

export type SettingsInput = z.input<typeof mqttSettings>

/** A broker on a free port of loopback, with a disk and a clock that outlast it. */
export class BrokerRig {
  readonly clock = new ManualClock()
  readonly disk: Disk
  readonly logs: { readonly text: string; readonly details: Record<string, unknown> }[] = []
  broker!: Broker
  store!: FaultyStore
  #settings: SettingsInput = {}
  readonly #clients: RawClient[] = []

  static async start(settings: SettingsInput = {}, disk: Disk = new MemoryStore()): Promise<BrokerRig> {
    const rig = new BrokerRig(disk)
    await rig.open(settings)
    onTestFinished(async () => {
      await rig.crash()
      await disk.close()
    })
    return rig
  }

  constructor(disk: Disk) {
    this.disk = disk
  }

  get url(): string {
    return this.broker.addresses[0] as string
  }

  async open(settings = this.#settings): Promise<void> {
    const log = (details: Record<string, unknown>, text: string) => void this.logs.push({ text, details })
    this.#settings = settings
    this.store = new FaultyStore(await this.disk.open(this.clock))
    this.broker = await openBroker({
      settings: mqttSettings.parse({ port: 0, ...settings }),
      store: this.store,
      clock: this.clock,
      logger: { info: log, warn: log, error: log },
      folder: '.',
    })
  }

  /** Nothing more is acknowledged. A stalled commit reaches the disk only if the crash comes after it. */
  async crash(moment: 'before' | 'after' = 'before'): Promise<void> {
    this.store.failing = moment
    this.store.proceed()
    for (const client of this.#clients.splice(0)) client.destroy()
    await this.broker.close()
  }

  async crashAndOpen(moment?: 'before' | 'after'): Promise<void> {
    await this.crash(moment)
    await this.open()
  }

  async raw(version: Version = 5): Promise<RawClient> {
    const client = await RawClient.open(this.url, version)
    this.#clients.push(client)
    return client
  }

  /** With MQTT 5 and a clean start, unless told otherwise. */
  async connect(fields: Partial<Connect> = {}): Promise<Peer> {
    const client = await this.raw(fields.version)
    return new Peer(client, await client.connect(fields))
  }

  async subscriber(filter: string, fields: Partial<Connect> = {}): Promise<Peer> {
    const peer = await this.connect(fields)
    await peer.subscribe(filter)
    return peer
  }

  /** Those of the client ids that have a session. */
  withSession(...clientIds: string[]): string[] {
    return clientIds.filter((clientId) => this.broker.subscriptionsOf(clientId))
  }

  async stored(topic: string): Promise<string[]> {
    return (await this.disk.payloads(topic)).map(String)
  }
}

/** A CONNECT that resumes its session, and keeps it for an hour. */
export function lasting(clientId: string, properties: Properties = {}): Partial<Connect> {
  return { clientId, cleanStart: false, properties: { sessionExpiryInterval: 3600, ...properties } }
}

export function willOf(text: string, willDelayInterval?: number): Will {
  return {
    topic: 'wills',
    payload: Buffer.from(text),
    qos: 1,
    retain: false,
    properties: { willDelayInterval },
  }
}

export function numbered(count: number): string[] {
  return Array.from({ length: count }, (_, index) => String(index))
}

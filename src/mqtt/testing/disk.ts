import type { Clock } from '../../model/clock.ts'
import type { MqttStore } from '../store.ts'

/** What outlasts a broker, and what the rest of Millrace does to it. */
export interface Disk {
  /** Called for each start. The store that it gave before is no longer used. */
  open(clock: Clock): Promise<MqttStore>
  /** Of the topic's records, the oldest first. */
  payloads(topic: string): Promise<Buffer[]>
  /** Inserts a JSON record as the API would. The topic has been published to. */
  insert(topic: string, payload: Buffer): Promise<void>
  /** Removes every record, as retention would. */
  purge(): Promise<void>
  close(): Promise<void>
}

import mqtt, { type IClientOptions, type MqttClient } from 'mqtt'
import { onTestFinished } from 'vitest'
import type { Running, StartOptions, Workspace } from './workspace.ts'

export interface MqttWorker {
  readonly server: Running
  readonly url: string
  readonly broker: string
}

/** Starts `millrace run` on a project with `mqtt: { port: 0 }`. */
export async function serveMqtt(space: Workspace, options?: StartOptions): Promise<MqttWorker> {
  const { server, url } = await space.serve(options)
  return { server, url, broker: await server.printed(/mqtt:\S+(?=\n)/) }
}

/** An MQTT.js client that does not reconnect, and ends with the test. */
export async function connectClient(broker: string, options: IClientOptions = {}): Promise<MqttClient> {
  const client = await mqtt.connectAsync(broker, { protocolVersion: 5, reconnectPeriod: 0, ...options })
  client.on('error', () => {})
  onTestFinished(() => client.endAsync(true))
  return client
}

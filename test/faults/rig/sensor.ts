import mqtt, { type MqttClient } from 'mqtt'
import { onTestFinished } from 'vitest'
import { HOST } from '../../../scripts/services/ports.js'

const IN_FLIGHT_MAX = 20

/** An MQTT.js client with a lasting session, which publishes 1, 2, 3… and repeats only what was not acknowledged. */
export class Sensor {
  readonly name: string
  readonly qos: 1 | 2
  sent = 0
  acknowledged = 0
  readonly #client: MqttClient

  constructor(port: number, protocolVersion: 4 | 5, qos: 1 | 2) {
    this.name = `v${protocolVersion}-qos${qos}`
    this.qos = qos
    this.#client = mqtt.connect({
      ...{ host: HOST, port, protocolVersion, clientId: this.name, clean: false },
      ...{ keepalive: 10, connectTimeout: 10_000, reconnectPeriod: 200, reconnectOnConnackError: true },
      properties: { sessionExpiryInterval: 0xffff_ffff },
    })
    this.#client.on('error', () => {})
    onTestFinished(() => void this.#client.end(true))
  }

  publish(): void {
    if (!this.#client.connected || this.sent - this.acknowledged >= IN_FLIGHT_MAX) return
    this.#client.publish(`plant/${this.name}`, String(++this.sent), { qos: this.qos }, (error) => {
      if (!error) this.acknowledged++
    })
  }
}

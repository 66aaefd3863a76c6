// Stands in for the machines' sensors: publishes a few readings, one of them garbled.

import mqtt from 'mqtt'

const READINGS = [
  ['press-1', '{"value":61.5,"unit":"C"}'],
  ['lathe-1', '{"value":38,"unit":"C"}'],
  ['oven-1', 'ERR 17'],
  ['oven-1', '{"value":356,"unit":"F"}'],
  ['press-1', '{"value":64.2,"unit":"C"}'],
]

const client = await mqtt.connectAsync(process.argv[2] ?? 'mqtt://127.0.0.1:1883', { reconnectPeriod: 0 })
for (const [machine, payload] of READINGS) {
  await client.publishAsync(`plant/${machine}/temp`, payload, { qos: 1 })
  console.log(`plant/${machine}/temp ${payload}`)
}
await client.endAsync()

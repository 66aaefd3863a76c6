import { setTimeout } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { Dice } from '../src/model/testing/dice.ts'
import { serveMqtt } from './support/mqtt.ts'
import { Monitor, Sensor } from './support/mqtt-devices.ts'
import { parseLines, Workspace } from './support/workspace.ts'

/** `CRASH_SEED=7 npm test -- mqtt-crash` tries other moments. */
const SEED = Number(process.env.CRASH_SEED ?? 1)
const KILLS = 6
const OFTEN = { interval: 5 }

const PROJECT = `
mqtt: { port: 0 }
tables:
  readings: { topics: ["plant/{sensor}"], to: readings }
`

const upTo = (count: number): number[] => Array.from({ length: count }, (_, at) => at + 1)

test(`kill -9 under load loses no acknowledged message, and doubles none of QoS 2 (seed ${SEED})`, async () => {
  const dice = new Dice(SEED)
  const space = new Workspace({ 'millrace.yaml': PROJECT })
  const sensors = upTo(8).map((number) => new Sensor(`s${number}`, number <= 4 ? 2 : 1))
  const exact = sensors.filter(({ qos }) => qos === 2)
  const monitors = exact.slice(0, 2).map(({ name }) => new Monitor(`watching-${name}`, `plant/${name}`))
  const start = async () => {
    const { server, broker } = await serveMqtt(space)
    const connections = []
    for (const device of [...monitors, ...sensors]) connections.push(await device.connect(broker))
    return { server, ended: Promise.all(connections.map(({ ended }) => ended)) }
  }

  for (let kills = 0; kills < KILLS; kills++) {
    const { server, ended } = await start()
    const before = sensors.map(({ sent }) => sent)
    await expect.poll(() => sensors.every(({ sent }, at) => sent > before[at]), OFTEN).toBe(true)
    await setTimeout(dice.below(150))
    expect((await server.stop('SIGKILL')).signal).toBe('SIGKILL')
    await ended
  }
  for (const sensor of sensors) sensor.isStopping = true
  const { server } = await start()
  await expect.poll(() => sensors.every(({ isSettled }) => isSettled), OFTEN).toBe(true)
  for (const [at, { seen }] of monitors.entries()) {
    const { name, sent } = exact[at]
    await expect.poll(() => seen.get(`plant/${name}`)?.at(-1), OFTEN).toBe(sent)
    expect(seen.get(`plant/${name}`)).toEqual(upTo(sent))
  }
  expect(await server.stop()).toMatchObject({ status: 0 })
  expect(exact.some(({ resent }) => resent > 0)).toBe(true)

  expect(await space.run('run --until-idle')).toMatchObject({ status: 0 })
  const [table, stream] = await Promise.all([space.run('tables read readings'), space.run('read readings')])
  const records = parseLines(table.stdout).map(({ id, sensor, source_payload: count }) => ({
    id,
    sensor,
    count,
  }))
  for (const { name, qos, sent } of sensors) {
    const counts = records.filter(({ sensor }) => sensor === name).map(({ count }) => count)
    expect(qos === 2 ? counts : [...new Set(counts)]).toEqual(upTo(sent))
  }
  const forwarded = parseLines(stream.stdout).map(({ payload: { after } }) => after)
  expect(forwarded.map(({ id, sensor, source_payload: count }) => ({ id, sensor, count }))).toEqual(records)
})

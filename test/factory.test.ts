import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { connect } from '../src/storage/sqlite/driver.ts'
import { connectClient, serveMqtt } from './support/mqtt.ts'
import { parseLines, Workspace } from './support/workspace.ts'

const inExample = (name: string): string =>
  fileURLToPath(new URL(`../examples/factory/${name}`, import.meta.url))
const read = (name: string): string => readFileSync(inExample(name), 'utf8')

test('the factory example joins sensors to machines, and delivers and publishes them', async () => {
  const space = new Workspace({
    'millrace.yaml': read('millrace.yaml').replace('port: 1883', 'port: 0'),
    'celsius.js': read('celsius.js'),
    'machines.csv': read('machines.csv'),
  })
  const [send, , ...looks] = [...read('README.md').matchAll(/^npx millrace (.*)/gm)].map(([, line]) =>
    line.match(/(?<=").+(?=")|[^\s"]+/g),
  )
  expect(await space.run(send)).toMatchObject({ status: 0 })
  const { broker } = await serveMqtt(space)
  expect(await space.run([broker], { script: inExample('sensors.js') })).toMatchObject({ status: 0 })

  const latest = { 'lathe-1': 38, 'oven-1': 180, 'press-1': 64.2 }
  const delivered = (): object => {
    const warehouse = connect(space.path('.millrace/warehouse.db'))
    try {
      const rows = warehouse.prepare('SELECT id, celsius FROM machines').all()
      return Object.fromEntries(rows.map(({ id, celsius }) => [id, Number(celsius)]))
    } finally {
      warehouse.close()
    }
  }
  await expect.poll(delivered).toEqual(latest)

  const shown = {}
  const display = await connectClient(broker)
  display.on('message', (topic, payload) => {
    shown[topic.split('/')[1]] = JSON.parse(String(payload)).reading?.celsius
  })
  await display.subscribeAsync('machines/+/state')
  await expect.poll(() => shown).toEqual(latest)

  const [sql, errors, oven] = await Promise.all(looks.map((line) => space.run(line)))
  expect(sql.stdout).toMatch(/oven-1 +ERR 17/)
  expect(parseLines(errors.stdout)).toMatchObject([{ source_payload: 'ERR 17', celsius: null }])
  expect(errors.stdout).toContain('the reading has no value')
  expect(JSON.parse(oven.stdout)).toMatchObject({ name: 'Curing oven', reading: { celsius: 180 } })
})

import { readFile } from 'node:fs/promises'
import { expect, test } from 'vitest'
import { MARKUP, Visit } from '../support/console/visit.ts'
import { get, post } from '../support/http.ts'
import { connectClient, serveMqtt } from '../support/mqtt.ts'
import { Workspace } from '../support/workspace.ts'

const PROJECT = `
limits: { sqlRows: 2 }
mqtt:
  port: 0
  publish:
    echo: { from: readings, topic: "echo/{id}" }
tables:
  readings:
    topics: ["plant/{machine}/temp"]
    fields: { celsius: double, note: varchar }
    steps: [{ name: convert, javascript: ./convert.js }]
    to: readings
`
const FRAGILE = `const { value, note } = record.source_payload
record.debug.push('saw ' + note)
if (value === undefined) throw new Error('no value in ' + note)
record.celsius = value
record.note = note
`
const MENDED = FRAGILE.replace(/if .*/, "console.log('tolerant')").replace('= value', '= value ?? -40')

test('follows a message from its client to its error, mends that, and exports the records', async () => {
  const workspace = new Workspace({ 'millrace.yaml': PROJECT, 'convert.js': FRAGILE })
  const { url, broker } = await serveMqtt(workspace)
  const device = await connectClient(broker, { clientId: MARKUP })
  const publish = (topic: string, payload: object) =>
    device.publishAsync(topic, JSON.stringify(payload), { qos: 1 })
  await device.subscribeAsync('orders/#')
  await publish('plant/press/temp', { value: -1.5, note: '=1+1' })
  await publish('plant/oven/temp', { note: MARKUP })
  await publish('plant/oven/temp', { value: 220 })
  await publish(`door/${MARKUP}`, {})

  const visit = await Visit.begin(url, '/mqtt/clients')
  const drawer = visit.page.getByRole('dialog')
  await visit.button(MARKUP).click()
  await visit.sees(/Connected.*orders\/#/s, drawer)
  await visit.page.keyboard.press('Escape')
  await visit.link('Publishers').click()
  await visit.sees(/Sends readings to echo\/\{id\}, at QoS \d\s+3\s/, visit.row('Publishers', 'echo'))
  await visit.link('Topics').click()
  await visit.sees('mqtt_msg_door', visit.row('Topics', MARKUP))
  await visit.check('mqtt')
  await visit.field('Topic filter').fill('plant/+/temp')
  await visit.page.keyboard.press('Enter')
  await visit.row('Topics', MARKUP).waitFor({ state: 'detached' })
  await visit.link('readings', visit.row('Topics', 'plant/oven/temp')).click()

  await visit.sees('-1.5', visit.row('Records', '=1+1'))
  await visit.check('table')
  await visit.field('Only with errors').check()
  await visit.button('2', visit.row('Records', `no value in ${MARKUP}`)).press('Enter')
  await visit.sees(/The step convert failed.*convert\.js:3:.*Debug output.*saw <img/s, drawer)
  await visit.check('record')
  await visit.link('Try the steps on it').click()
  await visit.field('Script').fill('record.celsius = = 1')
  await visit.button('Try').click()
  await visit.sees(/convert\.js:1:18/i, visit.page.getByRole('alert'))
  await visit.field('Script').fill(MENDED)
  await visit.page.keyboard.press('Control+Enter')
  await visit.sees(/Record 2 passes every step.*celsius\s+null\s+-40.*tolerant/s)
  await visit.check('table-try')
  const stored = async () => (await get(`${url}/v1/tables/readings/records/2`)).json
  expect(await stored()).toMatchObject({ error: true, celsius: null })
  expect(workspace.read('convert.js')).toBe(FRAGILE)

  workspace.write('convert.js', MENDED)
  await visit.link('Steps').click()
  await visit.button('Rerun on records with errors').click()
  await visit.button('Rerun').click()
  await visit.sees('The last rerun is done')
  expect(await stored()).toMatchObject({ error: false, celsius: -40 })

  await visit.link('SQL').click()
  await visit.field('Query').fill('SELECT nothing_here FROM readings')
  await visit.button('Run').click()
  await visit.sees('nothing_here', visit.page.getByRole('alert'))
  await visit
    .field('Query')
    .fill('SELECT celsius, note, -9007199254740993 AS "@big" FROM readings ORDER BY id')
  await visit.page.keyboard.press('Control+Enter')
  await visit.sees('The result was cut off after 2 rows')
  await visit.sees(MARKUP, visit.row('Result', '-40'))
  await visit.check('sql')
  const [file] = await Promise.all([visit.page.waitForEvent('download'), visit.button('Export CSV').click()])
  expect((await readFile(await file.path(), 'utf8')).split('\r\n')).toEqual([
    `\uFEFF"celsius","note","'@big"`,
    `-1.5,"'=1+1",-9007199254740993`,
    `-40,"${MARKUP}",-9007199254740993`,
    '',
  ])
  await visit.link('Tables').click()
  await visit.field('Find a table').fill('DOOR/')
  await visit.sees('1 table')
  await visit.sees(/30 days\s+1\s+0/, visit.row('Tables', 'mqtt_msg_door'))
  await post(`${url}/v1/tables/readings/rename?name=heat`, '')
  await visit.go('/tables/readings/fields')
  await visit.sees(/heat\s+Running.*celsius\s+double/s)
})

test('keeps held records as they are when one comes back to the window', async () => {
  const { url, broker } = await serveMqtt(new Workspace({ 'millrace.yaml': PROJECT, 'convert.js': FRAGILE }))
  const device = await connectClient(broker)
  const publish = (note: string) =>
    device.publishAsync('plant/oven/temp', JSON.stringify({ value: 1, note }), { qos: 1 })
  await publish('first')
  const visit = await Visit.begin(url, '/tables/readings?held=true')
  await visit.row('Records', 'first').waitFor()

  await publish('second')
  // A focus within seconds of the last is ignored anyway.
  await visit.page.clock.setSystemTime(Date.now() + 60_000)
  await visit.page.evaluate(() => dispatchEvent(new Event('focus')))
  await visit.sees(/Records\s+2\s/)
  await publish('third')
  await visit.sees(/Records\s+3\s/)
  expect(await visit.row('Records', 'second').count()).toBe(0)
  await visit.button('Follow').click()
  await visit.row('Records', 'third').waitFor()
})

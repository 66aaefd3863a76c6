import { once } from 'node:events'
import { createServer } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { get, post } from './support/http.ts'
import { connectClient, serveMqtt } from './support/mqtt.ts'
import { parseLines, Workspace } from './support/workspace.ts'

const AS_JSON = { 'content-type': 'application/json' }

test('a user publishes, and subscribers get inserts from the route and from a command', async () => {
  const space = new Workspace({})
  const hash = await space.run('hash-password', { stdin: 'sésame ouvre\r\nnot this\n' })
  const users = { ada: { password: hash.stdout.trim() } }
  space.write('millrace.yaml', `mqtt: { port: 0, users: ${JSON.stringify(users)} }`)
  const { server, url, broker } = await serveMqtt(space)
  await expect(connectClient(broker, { username: 'ada', password: 'wrong' })).rejects.toThrow(/password/i)
  const client = await connectClient(broker, { clientId: 'c1', username: 'ada', password: 'sésame ouvre' })
  const heard: string[] = []
  client.on('message', (topic, payload) => heard.push(`${topic} ${payload}`))
  await client.subscribeAsync('#', { qos: 1 })

  await client.publishAsync('Plant/a', 'published', { qos: 1 })
  const body = '{"records":[{"source_payload":{"n":12345678901234567890}}]}'
  expect((await post(`${url}/v1/tables/mqtt_msg_plant_a/records`, body, AS_JSON)).json).toEqual({ ids: [2] })
  expect(await space.run('tables rename mqtt_msg_plant_a a')).toMatchObject({ status: 0 })
  expect(await space.run('tables insert a inserted')).toMatchObject({ status: 0 })
  await expect
    .poll(() => heard)
    .toEqual(['Plant/a published', 'Plant/a {"n":12345678901234567890}', 'Plant/a inserted'])

  const joined = 'a JOIN mqtt_topic t ON t.id = mqtt_topic_id JOIN mqtt_client c ON c.id = mqtt_client_id'
  const [sql, status] = await Promise.all([
    space.run(['sql', `SELECT topic, client_id, username FROM ${joined}`]),
    space.run('status --json'),
  ])
  expect(sql.stdout).toMatch(/Plant\/a +c1 +ada/)
  expect(parseLines(status.stdout)).toMatchObject([{ stages: [{ name: 'mqtt', state: 'running' }] }])
  expect((await get(`${url}/v1/tables`)).json).toMatchObject({ tables: [{ name: 'a', records: 3 }] })
  const { status: exit, stderr } = await server.stop()
  expect([exit, stderr.includes('sésame')]).toEqual([0, false])
})

test('a port that is taken ends `run`, and is of no concern to `run --until-idle`', async () => {
  const rival = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => void rival.close())
  await once(rival, 'listening')
  const space = new Workspace({ 'millrace.yaml': `mqtt: { port: ${rival.address().port} }` })
  const refused = await space.run('run --port 0')
  expect(refused).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('mqtt.port') })
  expect(await space.run('run --until-idle')).toMatchObject({ status: 0, stderr: '' })
})

test('a reload takes a new script, and keeps the sessions', async () => {
  const project =
    'mqtt: { port: 0 }\ntables: { t: { topics: [a], fields: { n: integer }, output: n, steps: [javascript: ./n.js] } }'
  const space = new Workspace({ 'millrace.yaml': project, 'n.js': 'record.n = 1' })
  const server = space.start('run --port 0 --watch')
  const brokers = (): string[] => server.stderr.match(/(?<="url":")mqtt:[^"]+/g) ?? []
  const session = { clientId: 'c', clean: false, protocolVersion: 4 } as const
  await expect.poll(brokers).toHaveLength(1)
  const first = await connectClient(brokers()[0], session)
  await first.subscribeAsync('a')
  const outputOf = async (client): Promise<string> => {
    const [[, payload]] = await Promise.all([
      once(client, 'message'),
      client.publishAsync('a', '', { qos: 1 }),
    ])
    return String(payload)
  }
  expect(await outputOf(first)).toBe('1')

  space.write('n.js', 'record.n = 2')
  await expect.poll(brokers).toHaveLength(2)
  expect(await outputOf(await connectClient(brokers()[1], session))).toBe('2')
})

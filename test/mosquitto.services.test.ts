import { spawn } from 'node:child_process'
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { installMosquitto, type Mosquitto } from '../scripts/services/mosquitto.js'
import { makeIdentity } from '../src/mqtt/testing/certificates.ts'
import { serveMqtt } from './support/mqtt.ts'
import { type Outcome, Running, Workspace } from './support/workspace.ts'

const PLANT = 'mqtt: { port: 0 }\ntables: { plant: { topics: "plant/#" } }\n'
const VERSIONS = ['311', '5']
const EVERY_BYTE = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))

let mosquitto: Mosquitto

beforeAll(async () => {
  mosquitto = await installMosquitto()
})

/** Mosquitto's programs, run in a workspace. Command lines are split at spaces. */
class Tools {
  readonly #space: Workspace
  readonly #common: string

  constructor(space: Workspace, common = '') {
    this.#space = space
    this.#common = common
  }

  static of(space: Workspace, broker: string, options: string): Tools {
    const { hostname, port } = new URL(broker)
    return new Tools(space, `-h ${hostname} -p ${port} ${options}`)
  }

  /** Their output is otherwise held back until they end, as it does not go to a terminal. */
  start(program: string, line: string): Running {
    const args = `${this.#common} ${line}`.split(' ').filter(Boolean)
    const options = { cwd: this.#space.folder, env: mosquitto.env }
    const running = new Running(spawn('stdbuf', ['-oL', mosquitto.pathOf(program), ...args], options))
    onTestFinished(async () => void (await running.stop('SIGKILL')))
    return running
  }

  run(program: string, line: string): Promise<Outcome> {
    return this.start(program, line).ended
  }

  async publish(line: string): Promise<void> {
    expect(await this.run('mosquitto_pub', line)).toMatchObject({ status: 0, stderr: '' })
  }

  /** Resolves once the broker has granted the subscription. */
  async subscribe(line: string): Promise<Running> {
    const subscriber = this.start('mosquitto_sub', `-d ${line}`)
    await subscriber.printed(/^Subscribed /m)
    return subscriber
  }
}

/** The messages that a subscriber has printed by its end, without the remarks of `-d`. */
async function messagesOf(subscriber: Running): Promise<string[]> {
  const { status, stdout, stderr } = await subscriber.ended
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
  return stdout.split('\n').filter((line) => !/^(Client |Subscribed |$)/.test(line))
}

async function rowsOf(url: string, query: string): Promise<unknown[][]> {
  const headers = { 'content-type': 'application/json' }
  const response = await fetch(`${url}/v1/sql`, { method: 'POST', headers, body: JSON.stringify({ query }) })
  return (await response.json()).rows.map(Object.values)
}

async function plant(version: string): Promise<{ space: Workspace; tools: Tools; url: string }> {
  const space = new Workspace({ 'millrace.yaml': PLANT, bytes: EVERY_BYTE })
  const { broker, url } = await serveMqtt(space)
  return { space, url, tools: Tools.of(space, broker, `-V ${version}`) }
}

describe("Mosquitto's clients", () => {
  it.each(VERSIONS)('exchange every QoS, retained messages, bytes and wills in MQTT %s', async (version) => {
    const { tools, url } = await plant(version)

    const subscribers = await Promise.all(
      [0, 1, 2].map((qos) => tools.subscribe(`-t plant/+/qos -q ${qos} -C 3 -F %p:%q`)),
    )
    for (const qos of [2, 1, 0]) await tools.publish(`-t plant/press/qos -q ${qos} -m sent${qos}`)
    const received = await Promise.all(subscribers.map(messagesOf))
    expect(received.map((messages) => messages.toSorted())).toEqual([
      ['sent0:0', 'sent1:0', 'sent2:0'],
      ['sent0:0', 'sent1:1', 'sent2:1'],
      ['sent0:0', 'sent1:1', 'sent2:2'],
    ])

    await tools.publish('-t plant/cleared -q 1 -r -m old')
    await tools.publish('-t plant/cleared -q 1 -r -n')
    await tools.publish('-t plant/bytes -q 1 -r -f bytes')
    const latecomer = await tools.subscribe('-t plant/# -q 1 -C 2 -F %t:%r:%x')
    const will = '--will-qos 1 --will-topic plant/gone --will-payload'
    await tools.publish(`-t goodbye -q 1 -n ${will} unsaid`)
    await (await tools.subscribe(`-t commands ${will} 123`)).stop('SIGKILL')
    expect(await messagesOf(latecomer)).toEqual([
      `plant/bytes:1:${EVERY_BYTE.toString('hex')}`,
      'plant/gone:0:313233',
    ])

    const fields = 'source_payload, mqtt_published_qos, mqtt_retain, mqtt_sent_reason'
    expect(await rowsOf(url, `SELECT ${fields} FROM plant ORDER BY id`)).toEqual([
      ['sent2', 2, 0, 'c'],
      ['sent1', 1, 0, 'c'],
      ['sent0', 0, 0, 'c'],
      ['old', 1, 1, 'c'],
      ['', 1, 1, 'c'],
      [{ $binary: EVERY_BYTE.toString('base64') }, 1, 1, 'c'],
      [123, 1, 0, 'w'],
    ])
  })

  it('make a request with properties, and get its response', async () => {
    const { tools, url } = await plant('5')
    const responder = await tools.subscribe(
      '-t plant/ask -q 1 -C 1 -F %p|%R|%D|%C|%F|%P|%S -D subscribe subscription-identifier 7',
    )
    const properties = [
      'correlation-data call-1',
      'content-type text/plain',
      'payload-format-indicator 1',
      'message-expiry-interval 3600',
      'user-property line b',
      'user-property line a',
    ].map((property) => `-D publish ${property}`)
    const request = `-t plant/ask -e plant/answer -q 1 -m state? -F %p|%D ${properties.join(' ')}`
    const requester = tools.start('mosquitto_rr', request)
    expect(await messagesOf(responder)).toEqual(['state?|plant/answer|call-1|text/plain|1|line:b line:a|7'])
    await tools.publish('-t plant/answer -q 1 -m running -D publish correlation-data call-1')
    expect(await messagesOf(requester)).toEqual(['running|call-1'])

    const fields = 'mqtt_response_topic, mqtt_content_type, mqtt_expiry_seconds, mqtt_user_properties'
    const pairs = ['b', 'a'].map((value) => ({ name: 'line', value }))
    expect(await rowsOf(url, `SELECT ${fields} FROM plant WHERE id = 1`)).toEqual([
      ['plant/answer', 'text/plain', 3600, pairs],
    ])
  })

  it('find their sessions again after the broker is killed', async () => {
    const space = new Workspace({ 'millrace.yaml': PLANT })
    const session = (version: string): string => `-V ${version} -i display-${version} -c -q 2`
    const first = await serveMqtt(space)
    const before = Tools.of(space, first.broker, '')
    for (const version of VERSIONS)
      await messagesOf(await before.subscribe(`${session(version)} -t plant/# -E`))
    await before.publish('-t plant/press -q 1 -m before')
    await first.server.stop('SIGKILL')

    const after = Tools.of(space, (await serveMqtt(space)).broker, '')
    await after.publish('-t plant/press -q 2 -m after')
    for (const version of VERSIONS) {
      const returned = after.start('mosquitto_sub', `${session(version)} -t unrelated -C 2 -F %p:%q`)
      expect(await messagesOf(returned)).toEqual(['before:1', 'after:2'])
    }
  })

  it('log in over TLS, with hashes from mosquitto_passwd and from hash-password', async () => {
    const authority = makeIdentity('Plant')
    const { cert, key } = makeIdentity('broker', authority)
    const space = new Workspace({ 'ca.pem': authority.cert, 'broker.pem': cert, 'broker.key': key })
    const [hashed] = await Promise.all([
      space.run('hash-password', { stdin: 'two\n' }),
      new Tools(space).run('mosquitto_passwd', '-b -c passwords sensor one'),
    ])
    const users = {
      sensor: { password: space.read('passwords').trim().split(':')[1], publish: ['plant/#'] },
      display: { password: hashed.stdout.trim(), subscribe: ['plant/#'] },
    }
    const tls = { port: 0, cert: 'broker.pem', key: 'broker.key' }
    space.write('millrace.yaml', `mqtt: ${JSON.stringify({ port: false, tls, users })}\n`)
    const { server } = await space.serve()
    const tools = Tools.of(space, await server.printed(/mqtts:\S+(?=\n)/), '--cafile ca.pem')

    const display = await tools.subscribe('-u display -P two -t plant/# -q 1 -C 2')
    const refusals = await Promise.all(
      ['-V 311 -u sensor -P two', '-V 5 -u display -P one', '-V 5 -u display -P two'].map((login) =>
        tools.run('mosquitto_pub', `${login} -t plant/press -q 1 -m refused`),
      ),
    )
    expect(refusals.map(({ stderr }) => stderr)).toEqual([
      expect.stringMatching(/bad user name or password/i),
      expect.stringMatching(/bad user name or password/i),
      expect.stringMatching(/not authorized/i),
    ])
    for (const version of VERSIONS)
      await tools.publish(`-V ${version} -u sensor -P one -t plant/press -q 1 -m from-${version}`)
    expect(await messagesOf(display)).toEqual(['from-311', 'from-5'])
  })
})

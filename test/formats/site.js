// What the writer of the fixtures and their tests share. Both use only the command, HTTP and MQTT.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import mqtt from 'mqtt'

const BIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const PRELOAD = new URL('preload.js', import.meta.url)
const FIRST_DAY_MS = Date.parse('2026-01-05T00:00:00Z')
const HOUR_MS = 3_600_000

/** A copy of a fixture's project in a temporary folder. */
export class Site {
  root = mkdtempSync(join(tmpdir(), 'millrace-'))
  env = {}
  /** Since the project's first day. Each process begins a minute after the one before. */
  hours = 0
  #endings = []

  /** @param {'embedded' | 'cluster'} kind */
  constructor(project, kind) {
    cpSync(project, this.root, { recursive: true })
    this.folder = join(this.root, kind)
  }

  path(...names) {
    return join(this.folder, ...names)
  }

  /** Gives what the command printed. Throws unless it ends as expected. */
  async run(line, { env, ending = 0 } = {}) {
    const { output, ended } = this.#start(line, env)
    if ((await ended) !== ending)
      throw new Error(`millrace ${line} ended with ${await ended}:\n${output.all}`)
    return output.stdout
  }

  async serve() {
    const { child, output, ended } = this.#start('run --port 0')
    const listening = once(child.stdout, 'data').then(() => undefined)
    if ((await Promise.race([listening, ended])) !== undefined) throw new Error(output.all)
    const [url, broker] = output.stdout.match(/\w+:\/\/\S+/g)
    const stop = () => child.kill() && ended
    return Object.assign(new Api(url), { stop, connect: (options) => this.#connect(broker, options) })
  }

  /** Starts the API that the source `rates` reads. */
  async offerRates(rates) {
    const server = createServer((_, response) => response.end(JSON.stringify(rates))).listen(0, '127.0.0.1')
    await once(server, 'listening')
    this.env.RATES_URL = `http://127.0.0.1:${server.address().port}/`
    this.#endings.push(() => server.close())
  }

  async close() {
    await Promise.all(this.#endings.map((end) => end()))
    rmSync(this.root, { recursive: true, force: true })
  }

  #start(line, own) {
    this.hours += 1 / 60
    const CLOCK = new Date(FIRST_DAY_MS + this.hours * HOUR_MS).toISOString()
    const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...this.env, ...own, CLOCK }
    const args = ['--import', PRELOAD.href, BIN, ...(Array.isArray(line) ? line : line.split(' '))]
    const child = spawn(process.execPath, args, { cwd: this.folder, env, stdio: ['ignore', 'pipe', 'pipe'] })
    const output = { stdout: '', all: '' }
    child.stdout.on('data', (text) => (output.stdout += text))
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output.all += text))
    const ended = once(child, 'close').then(([status, signal]) => status ?? signal)
    this.#endings.push(() => child.kill('SIGKILL') && ended)
    return { child, output, ended }
  }

  /** The client's `heard` fills with the topic and the payload of each message. */
  #connect(broker, options) {
    const client = mqtt.connect(broker, { protocolVersion: 4, reconnectPeriod: 0, ...options })
    const heard = []
    client.on('message', (topic, payload) => heard.push(`${topic} ${payload}`))
    client.on('error', () => {})
    this.#endings.push(() => client.endAsync(true))
    return new Promise((resolve, reject) => {
      client.once('connect', () => resolve(Object.assign(client, { heard })))
      client.once('error', reject)
    })
  }
}

/** Paths follow `/v1/`. */
class Api {
  constructor(url) {
    this.url = url
  }

  get(path) {
    return this.#call(path, {})
  }

  post(path, body = {}) {
    return this.#call(path, { method: 'POST', body: JSON.stringify(body) })
  }

  send(stream, ...records) {
    return this.post(`streams/${stream}?wait=true&format=json`, records)
  }

  /** The replies, by path. */
  async getAll(paths) {
    const replies = {}
    for (const path of paths) replies[path] = await this.get(path)
    return replies
  }

  async stage(name) {
    return (await this.get('status')).stages.find((stage) => stage.name === name)
  }

  /** The subject and the recipient of each mail that the journey has sent, sorted. */
  async mails() {
    const { previews } = await this.get('journeys/welcome/previews')
    return previews.map(({ subject, to }) => `${subject} ${to}`).sort()
  }

  async #call(path, request) {
    const response = await fetch(`${this.url}/v1/${path}`, request)
    if (response.ok || response.status === 422) return response.json()
    throw new Error(`${path} answered ${response.status}: ${await response.text()}`)
  }
}

// Does what a page says, in a folder of its own.

import { spawn } from 'node:child_process'
import { chmodSync, existsSync, readFileSync } from 'node:fs'
import { delimiter, join, relative } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { stringify } from 'yaml'
import type { Mosquitto } from '../../scripts/services/mosquitto.js'
import type { Json } from '../../src/model/json.ts'
import { BIN, Running, Workspace } from '../support/workspace.ts'
import { callsIn } from './command-lines.ts'
import { exampleValue, merged, settingsOf } from './projects.ts'
import type { Result, Warm } from './warm.ts'

/** A call that needs no shell: nothing is piped in or out, and nothing is expanded. */
const PLAIN = /^(npx )?millrace( +('[^']*'|"[^"$]*"|[\w./:=@+-]+))*( +#.*)?$/
const SERVES = /^(npx )?millrace run\b(?!.*--until-idle)/
const NEEDS_SERVER = /\b(curl|mosquitto_\w+) /
const ENDLESS = /--follow|curl -N|mosquitto_sub/
/** The types of settings that would reach for a system which the test has not set up. */
const OUTSIDE =
  /type: (kafka|postgres|mysql|mariadb|mongodb|snowflake|webhook|sm[\w-]+|http|farm-data)\b|host: /

export interface Tools {
  readonly commands: Warm
  /** Takes the calls that serve. */
  readonly server: Warm
  readonly mosquitto: Mosquitto
}

export class Reader {
  readonly #space = new Workspace({})
  readonly #tools: Tools
  readonly #started: Running[] = []
  /** Has the shell's folder, variables and functions, from one command to the next. */
  #env: NodeJS.ProcessEnv
  #serving: Promise<Result> | undefined

  constructor(tools: Tools) {
    this.#tools = tools
    const { mosquitto } = tools
    // The pages name the usual ports. Whatever they name, these clients reach only the page's own server.
    const client = (name: string): string =>
      `exec stdbuf -oL "${mosquitto.pathOf(name)}" "$@" -h 127.0.0.1 -p "\${MQTT_PORT:?}"`
    const programs = {
      millrace: `exec "${process.execPath}" "${BIN}" "$@"`,
      npx: '[ "$1" = millrace ] && exec "$@"',
      npm: 'echo "Mark the block with needs=npm." >&2; exit 1',
      curl: `PATH="${process.env.PATH}" exec curl -sS --fail --noproxy '*' --connect-to "::127.0.0.1:\${HTTP_PORT:?}" "$@"`,
      mosquitto_pub: client('mosquitto_pub'),
      mosquitto_sub: client('mosquitto_sub'),
    }
    for (const [name, script] of Object.entries(programs)) {
      this.#space.write(`bin/${name}`, `#!/bin/sh\n${script}\n`)
      chmodSync(this.#space.path(`bin/${name}`), 0o755)
    }
    this.#space.write('home/.keep', '')
    this.#env = {
      HOME: this.#space.path('home'),
      PWD: this.#space.path('home'),
      PATH: this.#space.path('bin') + delimiter + process.env.PATH,
      LD_LIBRARY_PATH: mosquitto.env.LD_LIBRARY_PATH,
    }
    onTestFinished(async () => {
      await Promise.all(this.#started.map(end))
      await this.#stopServer()
    })
  }

  get isServing(): boolean {
    return this.#serving !== undefined
  }

  path(name: string): string {
    return join(this.#env.PWD as string, name)
  }

  write(name: string, text: string): void {
    this.#space.write(relative(this.#space.folder, this.path(name)), text)
  }

  /** Adds to the project file. A server is stopped, and starts again when it is needed. */
  async addSettings(settings: Json): Promise<void> {
    await this.#stopServer()
    const file = this.path('millrace.yaml')
    const project = merged(existsSync(file) ? settingsOf(readFileSync(file, 'utf8')) : {}, settings) as object
    const text = stringify('mqtt' in project ? merged(project as Json, { mqtt: { port: 0 } }) : project)
    for (const [, name] of text.matchAll(/\$\{(\w+)\}/g)) this.#env[name] ??= exampleValue(name, text)
    this.write('millrace.yaml', text)
  }

  async run(command: string): Promise<Result> {
    const file = this.path('millrace.yaml')
    if (existsSync(file)) expect(readFileSync(file, 'utf8')).not.toMatch(OUTSIDE)
    expect(command).not.toMatch(/(postgres|mysql|mariadb|mongodb):\/\/|--host | -c /)
    if (SERVES.test(command)) return this.#serve(callsIn(command)[0])
    if (NEEDS_SERVER.test(command) && !this.#serving) await this.#serve(['run'])
    if (ENDLESS.test(command)) return this.#follow(command)
    return PLAIN.test(command) && !/ -( |$)/.test(command) ? this.#call(command) : this.#shell(command)
  }

  async #call(command: string): Promise<Result> {
    const [args] = callsIn(command)
    // A restore needs the project stopped, as its page says.
    if (args[0] === 'run' || args[0] === 'restore') await this.#stopServer()
    return this.#tools.commands.call(args, this.#env)
  }

  async #shell(command: string): Promise<Result> {
    const state = this.#space.path('state')
    const { status, stdout } = await this.#start(
      `set -a\n${command}\nended=$?; env -0 > "${state}"; exit $ended`,
    ).ended
    const variables = readFileSync(state, 'utf8').split('\0').filter(Boolean)
    this.#env = Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/s)))
    return { status, output: stdout }
  }

  async #serve(args: readonly string[]): Promise<Result> {
    await this.#stopServer()
    const { server } = this.#tools
    const serving = server.call([...args, '--port', '0'], this.#env)
    await server.process.printed(/^Listening on .*\n|\0/m)
    // All its addresses come in one write.
    const lines = server.process.stdout.match(/^Listening on .*/gm)
    if (!lines) return serving
    this.#serving = serving
    const [HTTP_PORT, MQTT_PORT = ''] = lines.map((line) => line.split(':').at(-1))
    this.#env = { ...this.#env, HTTP_PORT, MQTT_PORT }
    return { status: 0, output: lines[0].replace(`:${HTTP_PORT}`, ':3000') }
  }

  async #stopServer(): Promise<void> {
    const serving = this.#serving
    if (!serving) return
    this.#serving = undefined
    this.#tools.server.process.child.kill()
    expect(await serving).toMatchObject({ status: 0 })
    this.#env = { ...this.#env, HTTP_PORT: '', MQTT_PORT: '' }
  }

  /** Gives its first lines, unless the page puts it in the background. */
  async #follow(command: string): Promise<Result> {
    const running = this.#start(command.replace(/&$/, ''))
    if (command.endsWith('&')) return { status: 0, output: '' }
    await running.printed(/\{.*\n/)
    await end(running)
    return { status: running.child.exitCode ?? 0, output: running.stdout }
  }

  #start(script: string): Running {
    const options = { cwd: this.#env.PWD, env: this.#env, detached: true }
    const running = new Running(
      spawn('bash', ['--norc', '-o', 'pipefail', '-c', `exec 2>&1\n${script}`], options),
    )
    running.child.stdin.end()
    this.#started.push(running)
    return running
  }
}

/** Ends a shell together with what it has started. */
async function end({ child, ended }: Running): Promise<void> {
  if (child.exitCode === null && child.signalCode === null) process.kill(-(child.pid as number), 'SIGKILL')
  await ended
}

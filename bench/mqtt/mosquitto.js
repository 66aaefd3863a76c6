import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { installMosquitto } from '../../scripts/services/mosquitto.js'
import { HOST, pickPorts } from '../../scripts/services/ports.js'
import { waitFor } from '../tools/timing.js'

const KEEPING_NOTHING = ['persistence false', 'log_dest none', 'sys_interval 0', 'allow_anonymous true']

/**
 * Does the work against a fresh Mosquitto that keeps nothing.
 * @template T
 * @param {{ folder: string, noDelay: boolean, signal: AbortSignal }} options
 * @param {(broker: import('./loads.js').Broker) => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function withMosquitto({ folder, noDelay, signal }, work) {
  const { pathOf, env } = await installMosquitto()
  const { port } = await pickPorts(['port'])
  const file = join(folder, 'mosquitto.conf')
  const settings = [`listener ${port} ${HOST}`, `set_tcp_nodelay ${noDelay}`, ...KEEPING_NOTHING]
  writeFileSync(file, `${settings.join('\n')}\n`)
  const child = spawn(pathOf('mosquitto'), ['-c', file], {
    env,
    signal,
    stdio: ['ignore', 'ignore', 'inherit'],
  })
  const ended = once(child, 'exit')
  await waitFor('Mosquitto to listen', () => {
    if (child.exitCode !== null) throw new Error(`Mosquitto ended with status ${child.exitCode}.`)
    return isListening(port)
  })
  const result = await work({ port, pid: child.pid })
  child.kill()
  await ended
  return result
}

/** @param {number} port */
function isListening(port) {
  const socket = connect(port, HOST)
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy())
}

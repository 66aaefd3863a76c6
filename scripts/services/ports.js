import { randomInt } from 'node:crypto'
import { createServer } from 'node:net'

export const HOST = '127.0.0.1'

/** Below the ports that systems give to outgoing connections, so that none takes one during a restart. */
const RANGE = [15_000, 32_000]

/** Ports that this process has given out, which their servers may not have bound yet. */
const promised = new Set()

/**
 * @param {number} port
 * @returns {Promise<boolean>}
 */
export function isFree(port) {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy())
    server.once('error', (error) => (error.code === 'EADDRINUSE' ? resolve(false) : reject(error)))
    server.listen(port, HOST, () => server.close(() => resolve(true)))
  })
}

/**
 * @param {string[]} names
 * @returns {Promise<Record<string, number>>}
 */
export async function pickPorts(names) {
  const ports = {}
  for (const name of names) {
    while (ports[name] === undefined) {
      const port = randomInt(...RANGE)
      if (promised.has(port)) continue
      promised.add(port)
      if (await isFree(port)) ports[name] = port
    }
  }
  return ports
}

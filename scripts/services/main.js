// The command line of `npm run services`.

import { existsSync } from 'node:fs'
import { inCheckout, runNode } from '../checkout.js'
import { NAMES, Servers } from './index.js'
import { HOST } from './ports.js'
import { ServiceError } from './processes.js'

const USAGE = `Usage: npm run services COMMAND [NAME...]

  up        Install what is missing, start the servers, and write .services/env.json
  down      Stop them, and keep their data and ports
  restart   Stop and start them
  reset     Stop them, and delete their data
  status    Show which of them run, and where
  env       Print their addresses as shell variables

A name is one of ${NAMES.join(', ')}. Without one, all are meant.
To end a server as a crash would: npm run services -- restart kafka --kill (or down)`

const servers = new Servers(inCheckout('.services'))
const args = process.argv.slice(2)
const [command, ...chosen] = args.filter((arg) => arg !== '--kill')
const names = chosen.length > 0 ? chosen : NAMES
// Without the `--`, npm keeps the flag for itself and passes it on in the environment.
const kill = args.includes('--kill') || process.env.npm_config_kill === 'true'

function printStatus() {
  for (const name of names) {
    const { pid, ports } = servers.status(name)
    console.log(`${name.padEnd(9)}${pid ? `up    pid ${pid} on ${HOST}:${ports.join(', ')}` : 'down'}`)
  }
}

function printEnv() {
  for (const [name, value] of Object.entries(servers.env)) {
    console.log(`export ${name}='${value.replaceAll("'", "'\\''")}'`)
  }
}

/** MongoDB is set up through its driver, which a fresh clone lacks. */
function requireDriver() {
  if (names.includes('mongodb') && !existsSync(inCheckout('node_modules', 'mongodb'))) {
    runNode(inCheckout('scripts', 'get-ready.js'))
  }
}

async function main() {
  if (command === 'env') return printEnv()
  if (command === 'status') return printStatus()
  if (!['up', 'down', 'restart', 'reset'].includes(command)) throw new ServiceError(USAGE)
  if (command === 'up' || command === 'restart') requireDriver()
  await servers[command](names, { kill })
  printStatus()
}

try {
  await main()
} catch (error) {
  if (!(error instanceof ServiceError)) throw error
  console.error(error.message)
  process.exitCode = 1
}

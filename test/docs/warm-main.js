// Runs the command lines on its standard input, one after another, and ends each one's output with NUL and its status.

import { setMaxListeners } from 'node:events'
import { createInterface } from 'node:readline'
import { explainFailure, programFor, run, Terminal } from '../../dist/internals.js'

// Each terminal adds its own.
setMaxListeners(0, process, process.stdout, process.stderr)

for await (const line of createInterface(process.stdin)) {
  const { args, env } = JSON.parse(line)
  process.chdir(env.PWD)
  process.env = env
  const terminal = new Terminal()
  let status = 0
  const program = await programFor(args, terminal, (ended) => (status = ended))
  // Its usual thread would load all the code again.
  const running = program.commands.find((command) => command.name() === 'run')
  running.action(() => run(running.optsWithGlobals(), terminal))
  await program
    .parseAsync(args, { from: 'user' })
    .catch((error) => (status = explainFailure(error, terminal)))
  process.stdout.write(`\0${status}\n`)
}

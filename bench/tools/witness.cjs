// Preloaded: each thread lists in `witness.txt` the threads that it starts and, as it exits, the modules that it loaded.

const { appendFileSync } = require('node:fs')
const { Session } = require('node:inspector')
const { syncBuiltinESMExports } = require('node:module')
const threads = require('node:worker_threads')

const note = (line) => appendFileSync('witness.txt', `${line}\n`)

threads.Worker = class extends threads.Worker {
  constructor(source, options) {
    super(source, options)
    note(`thread ${options?.eval ? 'inline' : source}`)
  }
}
syncBuiltinESMExports()

// A debugger is told of all scripts so far when it is enabled, so nothing is slowed until then.
process.on('exit', () => {
  const session = new Session()
  const lines = []
  session.connect()
  session.on('Debugger.scriptParsed', ({ params }) => lines.push(`module ${params.url}`))
  session.post('Debugger.enable')
  session.disconnect()
  note(lines.join('\n'))
})

// For `node --import`. Sets the process's clock to begin at CLOCK, so that kept data never grows old.
// With DIE_AFTER, `run` is killed as soon as that stage has committed a turn.

import { isMainThread } from 'node:worker_threads'

const { CLOCK, DIE_AFTER } = process.env
const { now } = Date
const shiftMs = Date.parse(CLOCK) - performance.timeOrigin
Date.now = () => now() + Math.round(shiftMs)

// `run` works on a thread of its own.
if (DIE_AFTER && !isMainThread) {
  const { Runtime } = await import('../../dist/internals.js')
  const { start } = Runtime.prototype
  Runtime.prototype.start = function (options) {
    this.observe(({ name }) => name === DIE_AFTER && process.kill(process.pid, 'SIGKILL'))
    return start.call(this, options)
  }
}

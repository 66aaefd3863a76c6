// Shifts the wall clock of each thread of this process by the milliseconds in the file that CLOCK_SHIFT_FILE names.
// Timers and `performance.now` go on as they were, as they do when a machine's clock is set.

const { readFileSync } = require('node:fs')

const REREAD_MS = 20
const trueNow = Date.now
let shiftMs = 0
let readMs = Number.NEGATIVE_INFINITY

function now() {
  if (performance.now() - readMs > REREAD_MS) {
    shiftMs = Number(readFileSync(process.env.CLOCK_SHIFT_FILE, 'utf8'))
    readMs = performance.now()
  }
  return trueNow() + shiftMs
}

Date.now = now
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) =>
    Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
})

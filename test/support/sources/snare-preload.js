// For `node --import`: the worker's side of snare.ts.

import { setTimeout as sleep } from 'node:timers/promises'
import { isMainThread } from 'node:worker_threads'
import { hold, readSnare } from '../snare/worker.js'

const FILE = 'source.snare'
/** By the text of a snare, the steps that it has let pass. */
const passed = new Map()

// `run` works on a thread of its own.
if (!isMainThread) {
  const { prototype } = (await import('../../../dist/internals.js')).CaptureWorker
  const { step } = prototype
  prototype.step = async function (effects) {
    const text = readSnare(FILE)
    if (!text) return step.call(this, effects)
    const { id, stream, holding, steps = 0, slowMs = 0 } = JSON.parse(text)
    const count = passed.get(text) ?? 0
    if (count === steps) await sleep(slowMs)
    const restMs = await step.call(this, effects)
    if (!effects.messages.some((each) => each.stream === stream && each.payload.includes(holding)))
      return restMs
    passed.set(text, count + 1)
    if (count === steps) await sleep(slowMs / 2).then(() => hold(FILE, `${FILE}.${id}`))
    return restMs
  }
}

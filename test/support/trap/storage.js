// The worker's side of trap.ts. The two speak through files in the worker's folder.

import { existsSync, renameSync, writeFileSync } from 'node:fs'
import { PairedStorage as Original } from '../../../dist/storage/paired/paired-storage.js'

const pause = new Int32Array(new SharedArrayBuffer(4))

export class PairedStorage extends Original {
  constructor({ log, store, ...others }) {
    const claim = store.claim.bind(store)
    store.claim = async (...args) =>
      trap(await claim(...args), 'write', ({ writes }) => writes.map(({ value }) => value))
    const openPublisher = log.openPublisher.bind(log)
    log.openPublisher = async (...args) =>
      trap(await openPublisher(...args), 'publish', (messages) => messages)
    super({ log, store, ...others })
  }
}

/** Once armed, halts all stages just before the next call of the method that carries documents. */
function trap(target, method, messagesOf) {
  const original = target[method].bind(target)
  const armed = `${process.pid}.${method}`
  target[method] = async (...args) => {
    const documents = existsSync(armed) ? messagesOf(args[0]).filter(isDocument) : []
    if (documents.length === 0) return original(...args)
    tell('held', documents)
    while (existsSync(armed)) Atomics.wait(pause, 0, 0, 10)
    try {
      const result = await original(...args)
      tell('outcome', 'done')
      return result
    } catch (error) {
      tell('outcome', error.constructor.name)
      throw error
    }
  }
  return target
}

function isDocument(message) {
  return message?.headers?.head !== undefined && message.payload?.startsWith('{"op":"r"')
}

function tell(name, value) {
  writeFileSync(`${process.pid}.draft`, JSON.stringify(value))
  renameSync(`${process.pid}.draft`, `${process.pid}.${name}`)
}

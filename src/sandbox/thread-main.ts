// The sandbox's thread. It may be ended in the middle of any call, so it first sends whatever must not be done twice.

import { readlinkSync } from 'node:fs'
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads'
import { Engine, type Surroundings } from './engine.ts'
import { LineRate } from './line-rate.ts'
import { Machine } from './machine.ts'
import { Memory } from './memory.ts'
import { Cell, CONDEMNED, type Fault, IDLE, type Order, type Report, type ThreadData } from './protocol.ts'

const CHUNK_OUTCOMES = 256
const CHUNK_LENGTH = 2 ** 18
const CHUNK_MS = 10
/** An answer from memory comes sooner than a thread falls asleep and wakes. */
const SPIN_MS = 0.05
const SERIAL_MAX = 2 ** 30

const { recipe, cells, port } = workerData as ThreadData
const memory = new Memory(recipe.limits.memoryBytes)
const rate = new LineRate()
let engine: Engine | undefined
let serial = 0
let outcomes: (string | Fault)[] = []
let outcomesLength = 0
/** Whether the host has heard from the call in progress. */
let heard = false

// QuickJS learns the time zone from this, by way of the C library.
Date.prototype.getTimezoneOffset = () => 0

const surroundings: Surroundings = {
  ask(request) {
    heard = true
    Atomics.store(cells, Cell.answered, 0)
    send({ request })
    const sleepAt = performance.now() + SPIN_MS
    while (Atomics.load(cells, Cell.answered) === 0) {
      if (performance.now() > sleepAt) Atomics.wait(cells, Cell.answered, 0)
    }
    return receiveMessageOnPort(port)?.message
  },
  mayLog: () => rate.admit(performance.now()),
  log(level, line) {
    heard = true
    send({ line: [level, line] })
  },
  isOverdue: () => Atomics.load(cells, Cell.call) < 0,
}

function send(report: Report): void {
  port.postMessage(outcomes.length === 0 ? report : { ...report, outcomes })
  outcomes = []
  outcomesLength = 0
}

function begin(index: number): void {
  serial = (serial % SERIAL_MAX) + 1
  Atomics.store(cells, Cell.index, index)
  Atomics.store(cells, Cell.call, serial)
}

function end(): void {
  if (Atomics.exchange(cells, Cell.call, IDLE) !== CONDEMNED) return
  // The host has already failed this call, and must hear no more.
  for (;;) Atomics.wait(cells, Cell.call, IDLE)
}

/** The top level has a time limit of its own. A fault in it is that of the call which needed the engine. */
async function load(index: number): Promise<Fault | undefined> {
  if (outcomes.length > 0) send({})
  engine = new Engine(await Machine.create(memory), recipe, surroundings)
  begin(index)
  const fault = engine.load()
  end()
  return fault
}

function call(input: string, index: number): string | Fault {
  begin(index)
  const outcome = (engine as Engine).call(input)
  end()
  return outcome
}

async function obey({ inputs, forMs }: Order): Promise<void> {
  const began = performance.now()
  let sent = began
  if (inputs.length === 0) {
    const fault = await load(0)
    if (fault) outcomes.push(fault)
  }
  for (let index = 0; index < inputs.length; index++) {
    heard = false
    const outcome = (engine?.sound ? undefined : await load(index)) ?? call(inputs[index] as string, index)
    outcomes.push(outcome)
    outcomesLength += typeof outcome === 'string' ? outcome.length : 0
    const now = performance.now()
    if (index === inputs.length - 1 || now - began >= forMs || Atomics.load(cells, Cell.stop) !== 0) break
    if (
      heard ||
      outcomes.length >= CHUNK_OUTCOMES ||
      outcomesLength >= CHUNK_LENGTH ||
      now - sent >= CHUNK_MS
    ) {
      send({})
      sent = now
    }
  }
  const dropped = rate.takeDropped(performance.now())
  if (dropped > 0)
    send({ line: ['warn', `Left out ${dropped} lines of the script's console, as they came too fast.`] })
  send({ finished: true })
}

function statFile(): string | undefined {
  try {
    return `/proc/${readlinkSync('/proc/thread-self')}/stat`
  } catch {
    return undefined
  }
}

send({ statFile: statFile() })
;(parentPort as MessagePort).on('message', obey)

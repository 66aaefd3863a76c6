// What each kind of step does with a person. A step that is visited again decides anew, from what is true by then.

import { type JsonObject, setField, stringifyJson, valueAt } from '../../model/json.ts'
import { unreachable } from '../../model/problem.ts'
import { parsed } from '../../streams/envelope.ts'
import { Gate } from '../../streams/gate.ts'
import { Refusal } from '../../streams/refusal.ts'
import { eventText, placeOf } from '../definition/describe.ts'
import type {
  DelayStep,
  EmitStep,
  EngagementStep,
  RandomStep,
  SplitStep,
  WaitStep,
} from '../definition/journey.ts'
import { answers } from '../definition/responses.ts'
import { digestOf } from '../digest.ts'
import { IDLE, queueFor, TIMERS } from '../people/lanes.ts'
import { sendIdOf } from '../people/run.ts'
import type { Ground } from './ground.ts'
import type { Trip } from './trip.ts'

/** The person has gone on, or stays, or needs what only a whole batch of people can be given. */
export type Visit = 'passed' | 'stays' | 'looks' | 'sends'

/**
 * Moves a person on as far as they can go.
 * @param isDue Whether all that had reached the streams when they became due has been taken. Only then do
 * timers end, and does anything leave the journey.
 */
export function advance(ground: Ground, trip: Trip, isDue: boolean): Exclude<Visit, 'passed'> {
  while (trip.run.place) {
    try {
      const visited = visit(ground, trip, isDue)
      if (visited !== 'passed') return visited
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      trip.hold(error)
      break
    }
  }
  return 'stays'
}

function visit(ground: Ground, trip: Trip, isDue: boolean): Visit {
  const { step } = trip
  switch (step.kind) {
    case 'send':
      trip.stand('queued', queueFor(step.connection))
      return isDue ? 'sends' : 'stays'
    case 'emit':
      return isDue ? emit(ground, trip, step) : 'stays'
    case 'split':
      if (step.lookups.length === 0) return split(trip, step, trip.scope)
      return isDue ? 'looks' : 'stays'
    case 'delay':
      return delay(ground, trip, step, isDue)
    case 'engagement':
      return engagement(ground, trip, step, isDue)
    case 'wait':
      return wait(ground, trip, step, isDue)
    case 'random':
      return draw(trip, step)
    default:
      return unreachable(step)
  }
}

export function split(trip: Trip, { branches, otherwise }: SplitStep, scope: JsonObject): Visit {
  const index = branches.findIndex(({ where }) => where.holds(scope))
  const branch = branches[index]
  if (branch) trip.pass(branch.next, `branch ${index + 1}`, branch.where.text)
  else trip.pass(otherwise, 'else', 'no branch matched')
  return 'passed'
}

function delay(ground: Ground, trip: Trip, step: DelayStep, isDue: boolean): Visit {
  const { length, next } = step
  const dueMs = typeof length === 'number' ? trip.place.sinceMs + length : length(trip.scope, trip.timeZone)
  if (!isDue || dueMs > ground.nowMs) return waitUntil(trip, dueMs)
  ground.announcer.event(trip, step, 'DELAY_EXECUTED', next)
  trip.pass(next, 'waited')
  return 'passed'
}

function engagement(ground: Ground, trip: Trip, step: EngagementStep, isDue: boolean): Visit {
  const response = trip.run.responses?.find(
    ([name, given]) => name === step.step && answers(given, step.response),
  )
  if (!response) return timeOut(ground, trip, step, isDue)
  trip.pass(step.next, 'responded', `${response[1]} to ${step.step}`)
  return 'passed'
}

function wait(ground: Ground, trip: Trip, step: WaitStep, isDue: boolean): Visit {
  const { run } = trip
  if (!run.heard?.includes(step.name)) return timeOut(ground, trip, step, isDue)
  run.heard = run.heard.filter((name) => name !== step.name)
  trip.pass(step.next, 'matched', eventText(step.listener))
  return 'passed'
}

function timeOut({ nowMs }: Ground, trip: Trip, step: EngagementStep | WaitStep, isDue: boolean): Visit {
  const dueMs = step.timeoutMs === undefined ? undefined : trip.place.sinceMs + step.timeoutMs
  if (!isDue || dueMs === undefined || dueMs > nowMs) return waitUntil(trip, dueMs)
  trip.pass(step.otherwise, 'timed out', `nothing came within ${step.settings[step.kind]?.timeout}`)
  return 'passed'
}

function waitUntil(trip: Trip, dueMs: number | undefined): Visit {
  trip.begin()
  trip.stand('waiting', dueMs === undefined ? IDLE : TIMERS, dueMs)
  return 'stays'
}

/** The lot follows from who and where they are, so a turn that is done again draws the same. */
function draw(trip: Trip, { name, branches }: RandomStep): Visit {
  const { person, run } = trip
  const lot =
    Number.parseInt(digestOf(`${person.key}/${run.number}/${run.turns}/${name}`).slice(0, 12), 16) / 2 ** 48
  const total = branches.reduce((sum, { weight }) => sum + weight, 0)
  let left = lot * total
  const index = branches.findIndex(({ weight }, at) => {
    left -= weight
    return left < 0 || at === branches.length - 1
  })
  const { next, weight } = branches[index] as RandomStep['branches'][number]
  trip.pass(next, `branch ${index + 1}`, `drew ${placeOf(next)}, with ${weight} of ${total}`)
  return 'passed'
}

function emit({ shop, effects }: Ground, trip: Trip, { stream, fields, next }: EmitStep): Visit {
  const { person, run } = trip
  const definition = shop.setup.stream(stream)
  const record: JsonObject = fields ? {} : trip.shown
  for (const [name, from] of fields ?? []) setField(record, name, valueAt(trip.scope, from) ?? null)
  const own = definition.keyless ? { _id: sendIdOf(person, run) } : { audienceId: person.audienceId }
  const keyed = definition.key.length > 0 ? definition : { ...definition, keyless: true }
  const gate = new Gate(keyed, shop.setup.limits, { next: () => JSON.stringify(own) })
  effects.messages.push(...gate.admit(parsed(stringifyJson(record)), 'rows'))
  trip.pass(next, 'emitted', `to ${stream}`)
  return 'passed'
}

import { expect, it } from 'vitest'
import { Dice } from '../../model/testing/dice.ts'
import { openSqliteStorage } from '../../storage/sqlite/sqlite-storage.ts'
import { newSite } from '../../storage/testing/site.ts'
import { Caller, logged, planned } from './testing/rig.ts'

const SEEDS = 30
const COLOURS = ['red', 'green', 'blue']

/** What a view or an upsert makes of a stream. */
function currentRecords(messages, { variation, tombstones }) {
  const rows = new Map()
  for (const { key, payload } of messages) {
    if (payload === null && tombstones === 'ignore') continue
    const { op = 'd', before, after } = JSON.parse(payload) ?? {}
    const stored = rows.get(key)?.v ?? -1
    const v = (op === 'd' ? before?.v : after.v) ?? stored
    if (!variation || v > stored || (op === 'd' && v === stored))
      rows.set(key, { v, record: op === 'd' ? null : after })
  }
  return [...rows.values()].flatMap(({ record }) => record ?? []).sort((a, b) => a.id - b.id)
}

function randomHistory(dice, { variation }, hasBareDeletes) {
  const last = new Map()
  const messages = dice
    .list(10, 40, () => dice.below(4))
    .map((id, v) => {
      const [key, previous] = [JSON.stringify({ id }), last.get(id) ?? null]
      if (dice.chance(20)) {
        last.delete(id)
        if (hasBareDeletes && dice.chance(30)) return logged(null, key)
        const before = dice.pick([
          previous ?? { id, v },
          { id, v },
          ...(hasBareDeletes ? [null, { id }] : []),
        ])
        return logged(JSON.stringify({ op: 'd', before, after: null }), key)
      }
      const after = { id, v, colour: dice.pick(COLOURS) }
      last.set(id, after)
      const op = dice.pick(['r', 'c', 'u'])
      return logged(JSON.stringify({ op, before: op === 'u' ? previous : null, after }), key)
    })
  // Some come late, and some twice.
  for (let late = variation ? dice.below(10) : 0; late > 0; late--) {
    const [message] = dice.chance(30)
      ? [dice.pick(messages)]
      : messages.splice(dice.below(messages.length), 1)
    messages.splice(dice.below(messages.length + 1), 0, message)
  }
  return messages
}

class Trial {
  output = []
  rewinds = 0
  isNew = true

  constructor(storage, seed, input) {
    Object.assign(this, { storage, seed, input, dice: new Dice(seed) })
  }

  /** With cuts and restarts. Without `colours` there is no `where`. */
  async read(messages, colours, afterTurn) {
    const { dice, storage, rewinds, seed } = this
    const plan = planned(colours ? { where: { colour: { $in: colours } } } : {}, this.input)
    let caller = null
    for (let at = 0; at < messages.length; ) {
      if (!caller || dice.chance(20))
        caller = await Caller.open(storage, plan, { name: `p${seed}`, isNew: this.isNew, rewinds })
      const batch = messages.slice(at, at + 1 + dice.below(12))
      const results = await caller.take(batch, 1 + dice.below(batch.length))
      this.output.push(...results.filter(Boolean))
      this.isNew = false
      at += results.length
      afterTurn?.(at)
    }
  }

  rewind() {
    this.rewinds++
    this.isNew = true
  }

  expectShown(history, colours) {
    const passing = currentRecords(history, this.input).filter(({ colour }) => colours.includes(colour))
    expect(currentRecords(this.output, this.input), `seed ${this.seed}`).toEqual(passing)
  }
}

const STREAMS = [
  ['a plain stream', { tombstones: 'ignore' }],
  ['tombstones that delete', { tombstones: 'delete' }],
  ['a variation', { tombstones: 'ignore', variation: ['v'] }],
  ['a variation and tombstones that delete', { tombstones: 'delete', variation: ['v'] }],
]

async function eachTrial(input, run) {
  const storage = await newSite(openSqliteStorage).open()
  for (let seed = 1; seed <= SEEDS; seed++) await run(new Trial(storage, seed, input))
}

it.each(STREAMS)('readers have just the passing records after every turn, with %s', (_, input) =>
  eachTrial(input, async (trial) => {
    const history = randomHistory(trial.dice, input, true)
    await trial.read(history, ['red'], (count) => trial.expectShown(history.slice(0, count), ['red']))
    const passed = new Set()
    for (const { key, payload } of trial.output) {
      expect(payload ?? '', `seed ${trial.seed}`).not.toMatch(/green|blue/)
      if (JSON.parse(payload)?.after) passed.add(key)
      else if (payload !== null || input.tombstones === 'delete')
        expect(passed, `seed ${trial.seed}`).toContain(key)
    }
  }),
)

it.each(STREAMS)(
  'readers have just the passing records once "where" is changed and rewound, with %s',
  (_, input) =>
    eachTrial(input, async (trial) => {
      const { dice } = trial
      // Read again, a delete without a variation removes the newest version, with or without steps.
      const history = randomHistory(dice, input, !input.variation)
      const [first, second] = [
        dice.pick([undefined, ['red'], ['red', 'green']]),
        dice.pick([['red'], ['green', 'blue']]),
      ]
      await trial.read(history.slice(0, 1 + dice.below(history.length)), first)
      trial.rewind()
      await trial.read(history, second)
      trial.expectShown(history, second)
    }),
)

it.each(STREAMS)(
  'a "where" that is added, or put back, holds for each record that changes, with %s',
  (_, input) =>
    eachTrial(input, async (trial) => {
      const { dice } = trial
      const history = randomHistory(dice, input, true)
      const newest = [0, 1, 2, 3].map((id) => {
        const after = { id, v: 100, colour: dice.pick(COLOURS) }
        return logged(JSON.stringify({ op: 'c', before: null, after }), JSON.stringify({ id }))
      })
      await trial.read(history.slice(0, 3), dice.pick([undefined, ['red']]))
      await trial.read(history.slice(3, 9), undefined)
      await trial.read([...history.slice(9), ...newest], ['red'])
      trial.expectShown([...history, ...newest], ['red'])
    }),
)

// The random trials are worth only what they can catch. Each test here breaks the engine in one way.

import { afterEach, expect, test, vi } from 'vitest'
import * as messages from '../model/message.ts'
import * as variations from '../model/variation.ts'
import * as apply from './engine/apply.ts'
import { Fragments } from './engine/fragments.ts'
import * as input from './engine/input.ts'
import { TotalsChange } from './engine/totals.ts'
import { Trail } from './engine/trail.ts'
import { Seams } from './engine/transactions.ts'
import * as documentRows from './stored/document-row.ts'
import * as nodeRows from './stored/node-row.ts'
import { randomTrial } from './testing/random-trial.ts'
import { transactionTrial } from './testing/transaction-trial.ts'

/** No more than oracle.test.ts runs, and the same ones. */
const TRIALS = 80
const WRONG_DOCUMENT = /but the reference has/

const { applyChanges } = apply
const { readMeta } = documentRows
const { readInput } = input
const { note } = TotalsChange.prototype

async function runTrials(): Promise<void> {
  for (let seed = 1; seed <= TRIALS; seed++) await randomTrial(seed)
}

afterEach(() => {
  vi.restoreAllMocks()
})

test.each<[fault: string, plant: () => void, symptom: RegExp]>([
  [
    'does not follow old join values',
    () =>
      vi
        .spyOn(apply, 'applyChanges')
        .mockImplementation(async (...parts) =>
          (await applyChanges(...parts)).map((applied) =>
            nodeRows.isShown(applied.after) ? { ...applied, before: undefined } : applied,
          ),
        ),
    WRONG_DOCUMENT,
  ],
  [
    'keeps stale text in its cache',
    () => vi.spyOn(Fragments.prototype, 'invalidate').mockReturnValue(),
    WRONG_DOCUMENT,
  ],
  [
    'ignores variations',
    () => vi.spyOn(variations, 'supersedes').mockReturnValue(true),
    /but the reference has|unchanged/,
  ],
  [
    'forgets its trail in a restart',
    () => vi.spyOn(Trail.prototype, 'save').mockReturnValue({ walks: [], documents: [] }),
    /but the reference has|has no message of its own/,
  ],
  [
    'keeps a field that a join replaces',
    () => vi.spyOn(nodeRows, 'ownFields').mockImplementation((_node, row) => row.value),
    /A field is repeated/,
  ],
  [
    'emits unchanged documents',
    () =>
      vi.spyOn(documentRows, 'readMeta').mockImplementation((text) => {
        const meta = readMeta(text)
        return { ...meta, hash: meta.hash && 'never the same' }
      }),
    /is emitted unchanged/,
  ],
  [
    'merges the HEAD changes that it should forward',
    () =>
      vi
        .spyOn(input, 'readInput')
        .mockImplementation((view, batch, options) =>
          readInput(view, batch, { ...options, forwarding: false }),
        ),
    /has no message of its own|has the wrong op/,
  ],
  [
    'takes no old version out of its totals',
    () =>
      vi.spyOn(TotalsChange.prototype, 'note').mockImplementation(function (row, sign) {
        if (sign === 1) note.call(this, row, sign)
      }),
    // `verify` ends each trial, and sees a wrong total before any document shows it.
    /"subject":"running total"/,
  ],
  [
    'loses the backfill header',
    () => vi.spyOn(messages, 'isBackfill').mockReturnValue(false),
    /backfill header|wrong op/,
  ],
])('the random trials catch an engine that %s', async (_, plant, symptom) => {
  plant()
  await expect(runTrials()).rejects.toThrow(symptom)
})

test('the trials of transactions catch an engine that assembles within one', async () => {
  vi.spyOn(Seams.prototype, 'after').mockReturnValue(undefined)
  const trials = async (): Promise<void> => {
    for (let seed = 1; seed <= TRIALS / 3; seed++) await transactionTrial(seed)
  }
  await expect(trials()).rejects.toThrow(/part of a transaction|no message of its own/)
})

import { test } from 'vitest'
import { minutesOr, SEED, SET_UPS } from './choices.ts'
import { longRounds } from './rounds.ts'
import { runThroughFaults } from './run.ts'

const MINUTES = minutesOr(10)

test.for(SET_UPS)(`%s: ${MINUTES} minutes of faults lose nothing (seed ${SEED})`, async (setUp) => {
  const counts = await runThroughFaults({
    ...{ setUp, seed: SEED, workerCount: setUp === 'kafka' ? 2 : 1, beatMs: 200 },
    rounds: (faults, dice) => longRounds(faults, dice, MINUTES),
    tell: (line) => void process.stdout.write(`${line}\n`),
  })
  console.table(counts)
})

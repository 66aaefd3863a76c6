// The short run. docs/faults.md has the longer ones.

import { test } from 'vitest'
import { SEED, SET_UPS } from './choices.ts'
import { PATIENCE_MS } from './rig/until.ts'
import { shortRounds } from './rounds.ts'
import { runThroughFaults } from './run.ts'

test.for(SET_UPS)(
  `%s: no fault loses anything that was acknowledged (seed ${SEED})`,
  { timeout: 2 * PATIENCE_MS },
  async (setUp, { annotate }) => {
    const counts = await runThroughFaults({
      setUp,
      seed: SEED,
      beatMs: 100,
      rounds: shortRounds,
    })
    await annotate(JSON.stringify(counts))
  },
)

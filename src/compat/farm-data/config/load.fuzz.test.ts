import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fuzzing } from '../../../model/testing/fuzz.ts'
import { describeBlueprint } from '../../../project/blueprint.ts'
import { outcomeOf, withSlips } from '../../../project/testing/slips.ts'
import { loadMiaConfig } from '../../mia/load.ts'
import { exampleWith, folderWith } from '../testing/config-files.ts'

test('a Farm Data file with slips is planned, or refused with its places', async () => {
  const folder = folderWith({})
  const outcomes = new Set<string>()
  await fc.assert(
    fc.asyncProperty(withSlips(JSON.parse(exampleWith())), fc.boolean(), async (file, storeOnly) => {
      writeFileSync(join(folder, 'farm-data.json'), JSON.stringify(file))
      const loading = loadMiaConfig(folder, { storeOnly })
      outcomes.add(await outcomeOf(loading.then(({ blueprint }) => describeBlueprint(blueprint))))
    }),
    fuzzing(40),
  )
  expect([...outcomes].sort()).toEqual(['ok', 'refused'])
})

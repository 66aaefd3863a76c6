import { expect, test, vi } from 'vitest'
import { Metrics } from './metrics.ts'
import { Rig } from './testing/rig.ts'
import { toyStage } from './testing/toys.ts'

test('while the storage is down, a scrape says so and gives no old status', async () => {
  const runtime = await new Rig().open([toyStage('out', ['in'])])
  const metrics = new Metrics(runtime)
  expect(await metrics.text()).toMatch(/millrace_storage_up 1[\s\S]*millrace_stage_lag\{/)
  vi.spyOn(runtime.storage.log, 'end').mockRejectedValue(new Error('no answer'))
  const text = await metrics.text()
  expect(text).toMatch(/millrace_storage_up 0[\s\S]*process_cpu_seconds_total/)
  expect(text).not.toContain('millrace_stage_lag{')
})

import { vi } from 'vitest'
import { systemClock } from '../../model/clock.ts'
import { silentLogger } from '../../model/logger.ts'
import { loadFile } from '../../project/load.ts'
import type { Givens } from '../../runtime/feature.ts'
import { Effects, type OpenedStage, type StageSurroundings } from '../../runtime/stage.ts'
import { WHOLE } from '../../storage/log.ts'
import { openSqliteStorage } from '../../storage/sqlite/sqlite-storage.ts'
import { newSite } from '../../storage/testing/site.ts'
import { defineProcessor } from '../define.ts'
import type { ScriptFile } from '../script-file.ts'
import type { ProcessorSettings } from '../settings.ts'
import { processorStage } from '../stage.ts'
import { type Main, modelSandbox } from './model-sandbox.ts'
import { ProcessorRig } from './rig.ts'

interface Options {
  readonly settings?: object
  readonly streams?: object
  /** Takes the real sandbox in place of the model. */
  readonly isReal?: boolean
  readonly endsStint?: () => boolean
}

/** A processor whose workers the test calls itself. */
export async function workerRig(
  main: Main,
  { settings, streams = {}, isReal, endsStint = () => false }: Options = {},
) {
  const { folder } = new ProcessorRig(`export default ${main}`, settings, { streams })
  const { blueprint } = await loadFile(folder)
  const { limits, processors } = blueprint.settings as Pick<Givens, 'limits'> & {
    processors?: { p: ProcessorSettings }
  }
  const givens = { stream: (name: string) => blueprint.catalog.get(name), limits, folder } as Givens
  const processor = defineProcessor('p', processors?.p as ProcessorSettings, givens, () => {})
  const script = { name: 'p.js', code: '', sourceMap: '', files: [] }
  if (!isReal)
    vi.spyOn(processor.script as ScriptFile, 'load').mockResolvedValue({
      script,
      sandbox: modelSandbox(main, endsStint),
    })
  const stage = processorStage(processor)
  const storage = await newSite(openSqliteStorage).open()
  const { store, log } = storage
  const secure = vi.fn(async () => {})
  const around = { store, log, shard: WHOLE, stored: { fingerprint: '' }, clock: systemClock, secure }
  const surroundings = { ...around, logger: silentLogger, stopping: new AbortController().signal }
  const open = async () =>
    ((await stage.open(surroundings as unknown as StageSurroundings, new Effects())) as OpenedStage).worker
  return { processor, stage, storage, secure, open }
}

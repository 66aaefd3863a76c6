import { type JsonObject, valueAt } from '../../model/json.ts'
import type { LoadedFile } from '../../project/load.ts'
import { loadFarmData } from '../farm-data/config/load.ts'
import { loadStreamProcessor } from '../stream-processor/config/load.ts'
import { ConfigFile, type LoadOptions } from './config/config-file.ts'

/** Reads and checks the file of a Farm Data or a Stream Processor, given that or its folder. Throws all its problems. */
export async function loadMiaConfig(path: string, options: LoadOptions = {}): Promise<LoadedFile> {
  const file = new ConfigFile(path)
  return (isStreamProcessor(file.value) ? loadStreamProcessor : loadFarmData)(file, options)
}

/** Each has two marks, so that a file with one slip is still told what it lacks. */
function isStreamProcessor(file: JsonObject): boolean {
  const has = (...path: string[]): boolean => valueAt(file, path) !== undefined
  if (has('processor', 'graph')) return false
  return has('processor', 'type') || (has('consumer') && !has('consumers'))
}

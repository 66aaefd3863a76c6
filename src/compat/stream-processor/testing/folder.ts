import type { LoadedFile } from '../../../project/load.ts'
import { inspected } from '../../../project/load.ts'
import {
  type Edits,
  edited,
  type Files,
  folderWith,
  placedProblems,
} from '../../farm-data/testing/config-files.ts'
import { loadMiaConfig } from '../../mia/load.ts'
import { SCRIPT } from '../config/processor.ts'

export const IDENTITY = 'export default ({ key, payload }) => [{ key, payload }]'

/** A small file after some edits. Its broker has a name that never resolves. */
export function configWith(edits: Edits = {}): string {
  const file = {
    connections: { main: { type: 'kafka', config: { 'bootstrap.servers': 'kafka.invalid:9092' } } },
    consumer: { type: 'kafka', connectionName: 'main', topic: 'orders', config: { 'group.id': 'tidy' } },
    producer: { type: 'kafka', connectionName: 'main', topic: 'orders.tidy', config: {} },
    processor: { type: 'javascript' },
  }
  return edited(file, edits)
}

export function loadFolder(edits: Edits = {}, files: Files = {}): Promise<LoadedFile> {
  return loadMiaConfig(folderWith({ 'config.json': configWith(edits), [SCRIPT]: IDENTITY, ...files }))
}

export function problemsOf(edits: Edits): Promise<string[]> {
  return placedProblems(configWith(edits), loadFolder(edits))
}

/** As `check` finds them. */
export function problemsOfScript(files: Files): Promise<string[]> {
  const loading = loadMiaConfig(folderWith({ 'config.json': configWith(), ...files }))
  return placedProblems(
    configWith(),
    loading.then((loaded) => inspected(loaded, 'fail')),
  )
}

import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { noteFile } from '../../../formats/text-file.ts'
import { MillraceError, type Problem } from '../../../model/problem.ts'

/** In order of preference. */
const FILE_NAMES = ['farm-data.json', 'config.json']

/** The folder that Farm Data or the Stream Processor would read, if it is named or holds a file. */
export function defaultConfigFolder(): string | undefined {
  if (process.env.CONFIGURATION_FOLDER) return process.env.CONFIGURATION_FOLDER
  const usual = ['aggregation', 'stream-processor'].map((name) => join(homedir(), '.df', name))
  return usual.find((folder) => configFilesIn(folder).length > 0)
}

function configFilesIn(folder: string): string[] {
  const files = FILE_NAMES.map((name) => join(folder, name))
  files.forEach(noteFile)
  return files.filter((file) => existsSync(file))
}

/** The file, given that or its folder. */
export function findConfigFile(path: string): { file: string; warnings: Problem[] } {
  if (existsSync(path) && !statSync(path).isDirectory()) return { file: path, warnings: [] }
  const [file, ...others] = configFilesIn(path)
  if (file === undefined) {
    throw new MillraceError('project', {
      code: 'no-project',
      cause: existsSync(path) ? `${path} holds no ${FILE_NAMES.join(' or ')}.` : `there is no ${path}.`,
      fix: 'Give -c or CONFIGURATION_FOLDER the folder of a Farm Data or a Stream Processor. For a millrace.yaml, use -p.',
    })
  }
  const warnings = others.map((other) => ({
    code: 'no-effect',
    place: other,
    cause: `this file has no effect, as ${file} is read in its place.`,
    fix: 'To read it, give its path to -c.',
  }))
  return { file, warnings }
}

import type { Path } from '../../../model/json.ts'
import { type Finding, MillraceError } from '../../../model/problem.ts'
import type { LoadedFile } from '../../../project/load.ts'
import { serverFields } from '../../../project/settings.ts'
import type { ConfigFile, LoadOptions } from '../../mia/config/config-file.ts'
import { Connections } from '../../mia/config/connections.ts'
import { Section } from '../../mia/config/section.ts'
import { serverSettings } from '../../mia/config/server.ts'
import { NAMES } from '../names.ts'
import { cachePath, cachesOf } from './caches.ts'
import { writableDataFolder } from './data-folder.ts'
import { kafkaLog } from './kafka-log.ts'
import { hasDeadLetters, processorSettings } from './processor.ts'

const CREDENTIALS_FIX =
  'Set the variable MILLRACE_TOKEN, which the probes do not need. To let in all who reach it, add "server": {"auth": "none"} to the file.'

export async function loadStreamProcessor(file: ConfigFile, options: LoadOptions): Promise<LoadedFile> {
  if (options.shape !== undefined) {
    const cause = `--shape goes only with a Farm Data file, and ${file.path} is that of a Stream Processor.`
    throw new MillraceError('usage', { code: 'bad-option', cause, fix: 'Leave it out.' })
  }
  if (options.storeOnly) return file.load({ settings: {}, inFile, matters: () => false })
  const { root } = file
  const connections = new Connections(root, { isLenient: true })
  const processor = root.section(['processor'])
  const deadLetters = processor !== undefined && hasDeadLetters(processor)
  const producers = new Map<string, Section | undefined>([[NAMES.output, root.section(['producer'])]])
  if (deadLetters) producers.set(NAMES.dlq, processor.section(['dlq']))
  const kafka = kafkaLog(root.section(['consumer']), producers, connections)
  const { caches, connections: databases } = cachesOf(root.optionalSection('caches'), connections)
  const settings = {
    log: kafka?.log,
    server: serverOf(root),
    connections: databases,
    processors: processor && { [NAMES.processor]: { ...processorSettings(processor, deadLetters), caches } },
  }
  // After an error the settings would only repeat it.
  const loaded = await file.load({ settings: file.hasFailed ? {} : settings, inFile })
  Object.assign(loaded.blueprint.settings.log, { succession: kafka?.succession })
  const dataFolder = writableDataFolder(loaded.dataFolder)
  return { ...loaded, dataFolder, credentialsFix: CREDENTIALS_FIX, endsOnHalt: true }
}

/** Mia's file has no "server", and passes over one. What it lacks comes from the environment. */
function serverOf(root: Section): object {
  const server = root.optionalSection('server') ?? Section.of(root.reading, ['server'], {})
  const { HTTP_PORT, MILLRACE_TOKEN } = process.env
  const port = HTTP_PORT && (/^\d+$/.test(HTTP_PORT) ? Number(HTTP_PORT) : HTTP_PORT)
  const hasAccess = server.find('token', 'auth') !== undefined
  if (HTTP_PORT && server.find('port')) server.dismiss((name) => name === 'port', 'HTTP_PORT takes its place')
  return serverSettings(server, {
    port: port === undefined || port === '' ? undefined : variable('HTTP_PORT', port, 'port'),
    token: MILLRACE_TOKEN && !hasAccess ? variable('MILLRACE_TOKEN', MILLRACE_TOKEN, 'token') : undefined,
  })
}

function variable<Value>(name: string, value: Value, field: 'port' | 'token'): Value {
  if (serverFields[field].safeParse(value).success) return value
  const fix = field === 'port' ? 'Give a number from 0 to 65535.' : 'Use printable ASCII without spaces.'
  throw new MillraceError('project', {
    code: 'bad-value',
    cause: `the variable ${name} is no ${field}.`,
    fix,
  })
}

function inFile(finding: Finding): Finding {
  const path = pathInFile(finding.path)
  return { ...finding, path, cause: finding.cause.replace(finding.path.join('.'), () => path.join('.')) }
}

function pathInFile([section, name = '', setting, ...within]: Path): Path {
  if (section === 'connections') return ['caches', name]
  if (section !== 'processors') return []
  return setting === 'caches' ? cachePath(within) : ['processor']
}

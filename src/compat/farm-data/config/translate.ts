import { z } from 'zod'
import { type Json, valueAt } from '../../../model/json.ts'
import { MODES, SHAPES } from '../../../views/definition/settings.ts'
import type { LoadOptions } from '../../mia/config/config-file.ts'
import { Connections } from '../../mia/config/connections.ts'
import { mongoConnection } from '../../mia/config/mongo-connection.ts'
import { Section } from '../../mia/config/section.ts'
import { serverSettings } from '../../mia/config/server.ts'
import { type KafkaSections, kafkaLog } from './kafka-log.ts'

/** Sections of a project file. All but `views` may be used only if no error was reported. */
export interface Translation {
  readonly views: object
  readonly log: object | undefined
  readonly store: object | undefined
  readonly server: object | undefined
}

const UPDATES = ['internalUpdates', 'internal_updates'] as const

/** MongoDB needs a Kafka log beside it. This one is never opened, and its name can never resolve. */
const UNOPENED_LOG = { type: 'kafka', brokers: ['kafka.invalid'] }

const APP_NAME_REASON = 'Millrace names its connections after the database and the id'
const ID_RULE = 'expected 8 to 16 letters, digits and "_", of which the first is a letter'
const idSchema = z.string({ error: ID_RULE }).regex(/^[A-Za-z]\w{7,15}$/, { error: ID_RULE })
const windowSchema = z.int().min(0).max(3_600_000).default(250)

export function translate(root: Section, { shape, storeOnly }: LoadOptions): Translation {
  // With a stand-in for a faulty id, the graph can still be checked.
  const id = root.value('id', idSchema) ?? 'farm_data'
  const connections = new Connections(root)
  const processor = root.section(['processor'])
  const graph = processor?.value('graph', z.looseObject({})) as Json | undefined
  const nodes = nodeIds(graph)
  const streams = {
    nodes,
    output: nodes?.includes(id) ? `${id}.aggregated` : id,
    exchange: `${id}.internal-updates`,
  }
  const persistence = processor?.section(['persistence'])?.configOf(['mongo', 'mongodb'])
  const kafka = storeOnly ? undefined : kafkaSections(root, processor)
  const writtenShape = processor?.value('shape', z.enum(SHAPES).optional())
  const view = {
    graph,
    id,
    to: streams.output,
    mode: processor?.value('mode', z.enum(MODES).optional()),
    shape: shape ?? writtenShape,
    outsideReaders: processor?.value('outsideReaders', z.boolean().optional()),
    compressionWindow: `${kafka?.updates?.value('compressionWindowMs', windowSchema) ?? 250}ms`,
  }
  const server = storeOnly ? undefined : root.optionalSection('server')
  return {
    views: graph ? { [id]: view } : {},
    log: kafka ? kafkaLog(kafka, streams, connections) : UNOPENED_LOG,
    store: persistence && { ...mongoConnection(persistence, connections, APP_NAME_REASON), namespace: id },
    server: server && serverSettings(server),
  }
}

function kafkaSections(root: Section, processor: Section | undefined): KafkaSections {
  // Farm Data's guide to migration puts the internal updates beside the processor.
  const beside = new Section(
    root.reading,
    [],
    root.entries.filter(({ name }) => name === UPDATES[0]),
  )
  return {
    consumers: root.section(['consumers'])?.configOf(['kafka']),
    producer: root.section(['producer'])?.configOf(['kafka'], true),
    updates: processor?.over(beside).section(UPDATES)?.configOf(['kafka'], true),
  }
}

function nodeIds(graph: Json | undefined): string[] | undefined {
  const nodes = valueAt(graph, ['nodes'])
  if (!Array.isArray(nodes)) return undefined
  return [...new Set(nodes.map((node) => valueAt(node, ['id'])).filter((id) => typeof id === 'string'))]
}

// Kafka's own console tools, as a client that shares no code with ours.

import { execFile } from 'node:child_process'
import { services } from '../../testing/services.ts'
import type { Compression } from '../settings.ts'

export interface ConsoleRecord {
  /** Keys, payloads and headers hold no tab and no line break. */
  readonly key: string | null
  readonly payload: string | null
  /** Such as `a:1,b:2`. */
  readonly headers?: string | undefined
}

export interface ConsumedRecord extends ConsoleRecord {
  readonly partition: number
}

interface Target {
  /** The default is the tests' broker. */
  readonly brokers?: readonly string[] | undefined
  readonly topic: string
}

const NULL = '<null>'
const QUICK_START = [
  '-XX:TieredStopAtLevel=1',
  '-XX:+UseSerialGC',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=error',
]

function runTool(tool: string, { brokers, topic }: Target, args: string[], input = ''): Promise<string> {
  const { KAFKA_JAVA = '', KAFKA_CLASSPATH = '' } = services()
  const target = ['--bootstrap-server', `${brokers ?? services().KAFKA_BROKERS}`, '--topic', topic]
  const java = [...QUICK_START, '-Dfile.encoding=UTF-8', '-cp', KAFKA_CLASSPATH]
  const command = [...java, `org.apache.kafka.tools.${tool}`, ...target, ...args]
  return new Promise((resolve, reject) => {
    const child = execFile(KAFKA_JAVA, command, { maxBuffer: 2 ** 29, timeout: 110_000 }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    )
    // A tool that ends early is reported by its exit status.
    child.stdin?.on('error', () => {}).end(input)
  })
}

export async function consoleProduce(
  target: Target & { readonly compression?: Compression },
  records: readonly ConsoleRecord[],
): Promise<void> {
  const properties = ['parse.key=true', 'parse.headers=true', `null.marker=${NULL}`]
  const args = properties.flatMap((property) => ['--reader-property', property])
  const lines = records.map(
    ({ headers, key, payload }) => `${headers ?? NULL}\t${key ?? NULL}\t${payload ?? NULL}\n`,
  )
  await runTool(
    'ConsoleProducer',
    target,
    [...args, '--compression-codec', target.compression ?? 'none'],
    lines.join(''),
  )
}

/** The committed records from the start: `count` of them, or all that come before `quietMs` of silence. */
export async function consoleConsume(
  target: Target & { readonly count?: number; readonly quietMs?: number },
): Promise<ConsumedRecord[]> {
  const { count, quietMs = count === undefined ? 10_000 : 60_000 } = target
  const properties = ['print.partition=true', 'print.headers=true', 'print.key=true', `null.literal=${NULL}`]
  const output = await runTool('consumer.ConsoleConsumer', target, [
    ...['--from-beginning', '--isolation-level', 'read_committed', '--timeout-ms', `${quietMs}`],
    ...(count === undefined ? [] : ['--max-messages', `${count}`]),
    ...properties.flatMap((property) => ['--formatter-property', property]),
  ])
  return output.split('\n').flatMap((line) => {
    const [, partition, headers, key = '', payload = ''] =
      /^Partition:(\d+)\t(.*?)\t(.*?)\t(.*)$/s.exec(line) ?? []
    if (partition === undefined) return []
    return {
      partition: Number(partition),
      headers: headers === 'NO_HEADERS' ? undefined : headers,
      key: key === NULL ? null : key,
      payload: payload === NULL ? null : payload,
    }
  })
}

import type { Source } from '../source.ts'
import { briefly } from './briefly.ts'
import type { Capture } from './capture.ts'
import { inspect } from './inspect.ts'
import { reporterOf } from './report.ts'
import { StateRows } from './state.ts'
import { CaptureWorker } from './worker.ts'

const DETACH_MS = 30_000

export function captureSource(capture: Capture): Source {
  const { name, settings, givens } = capture
  return {
    name,
    open: async (surroundings) => new CaptureWorker(capture, surroundings),
    report: reporterOf(capture),
    inspect: (report) => inspect(capture, report),
    describe: () => [
      `source ${name} (${settings.type}) captures from the connection ${settings.connection}`,
      ...givens.writtenBy(name).map((stream) => {
        const { key } = givens.stream(stream)
        return `  writes the stream ${stream}${key.length > 0 ? `, keyed by ${key.join(', ')}` : ''}`
      }),
      '',
    ],
    async tables(store) {
      const followed = await (await StateRows.open(store, capture)).followed()
      return [...followed].map(([stream, { label, table }]) => ({
        label,
        aliases: [stream, `${table.schema}.${table.name}`],
      }))
    },
    async detach(store) {
      const state = await (await StateRows.open(store, capture)).source()
      return state ? briefly(capture, state.id, DETACH_MS, (database) => database.detach()) : []
    },
  }
}

import type { StreamDefinition } from '../../model/stream.ts'
import type { HttpSourceSettings, Paging } from './settings.ts'

const UNITS = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 })

const PAGING: Record<Paging['type'], string> = {
  page: 'by their numbers',
  offset: 'by offset',
  cursor: 'by a token in each',
  url: 'by a URL in each',
  link: 'by the Link header',
}

export function describeApi(name: string, settings: HttpSourceSettings, stream: StreamDefinition): string[] {
  const { url, every, paging, incremental } = settings
  const lines = [
    `source ${name} (http) polls ${new URL(url).origin} every ${spelt(every)}`,
    `  writes the stream ${stream.name}, keyed by ${stream.key.join(', ')}`,
  ]
  if (paging) lines.push(`  goes through the pages ${PAGING[paging.type]}`)
  if (incremental) {
    const { field, param, fullEvery } = incremental
    const finder = fullEvery === undefined ? 'only a snapshot' : `a full read every ${spelt(fullEvery)}`
    lines.push(`  sends the highest ${field} as "${param}"; ${finder} finds deletes`)
  }
  return [...lines, '']
}

function spelt(durationMs: number): string {
  const [unit, unitMs] = UNITS.find(([, each]) => durationMs % each === 0) ?? ['ms', 1]
  return `${durationMs / unitMs}${unit}`
}

// One request a second tells every page how the project is doing.

import { createContext, type ReactNode, useContext, useState } from 'react'
import { type ApiError, route } from './client.ts'
import { type Rates, ratesIn, type Sample, withSample } from './rates.ts'
import type { Outline, StageOutline, StageStatus, Status, StreamOutline } from './types.ts'
import { useApi } from './use-api.ts'

const STATUS_MS = 1000
/** `run --watch` may change the project. */
const OUTLINE_MS = 10_000

export interface Stage extends StageStatus, Omit<StageOutline, 'name' | 'kind'> {
  /** Messages a second. Undefined until it has been seen twice. */
  readonly rate: number | undefined
}

export interface Stream extends StreamOutline {
  readonly messages: number
  readonly queued: number
  readonly rate: number | undefined
}

export interface Project extends Pick<Outline, 'version' | 'log' | 'store' | 'connections'> {
  readonly stages: readonly Stage[]
  readonly streams: readonly Stream[]
}

const Current = createContext<Project | undefined>(undefined)

export function ProjectScope({ project, children }: { project: Project; children: ReactNode }): ReactNode {
  return <Current value={project}>{children}</Current>
}

export function useProject(): Project {
  const project = useContext(Current)
  if (!project) throw new Error('A page is shown only once the project is known.')
  return project
}

export function useStages(kind: string): Stage[] {
  return useProject().stages.filter((stage) => stage.kind === kind)
}

/** The entries of the replay queue. A stage and its stream may share a name, and then share their entries. */
export function queuedIn({ stages, streams }: Project): number {
  const byName = new Map([...stages, ...streams].map(({ name, queued }) => [name, queued]))
  return [...byName.values()].reduce((sum, queued) => sum + queued, 0)
}

export function useLiveProject(): { project: Project | undefined; error: ApiError | undefined } {
  const [samples, setSamples] = useState<readonly Sample[]>([])
  const status = useApi<Status>(route(['status']), STATUS_MS, {
    onAnswer: (answer) => setSamples((earlier) => withSample(earlier, answer, performance.now())),
  })
  const outline = useApi<Outline>(route(['project']), OUTLINE_MS)
  const rates = ratesIn(status.error ? [] : samples)
  const project = status.data && outline.data && combine(outline.data, status.data, rates)
  return { project, error: status.error ?? (outline.data ? undefined : outline.error) }
}

function combine(outline: Outline, status: Status, rates: Rates): Project {
  const stageOutlines = new Map(outline.stages.map((stage) => [stage.name, stage]))
  const streamOutlines = new Map(outline.streams.map((stream) => [stream.name, stream]))
  return {
    ...outline,
    // A journey that has just been published or is over, and a stream that was only sent to, are in no outline.
    stages: status.stages.map((stage) => ({
      ...(stageOutlines.get(stage.name) ?? {
        reads: Object.keys(stage.lagByStream),
        writes: [],
        fedBy: [],
        sentences: [],
      }),
      ...stage,
      rate: rates.stages.get(stage.name),
    })),
    streams: status.streams.map((stream) => ({
      ...(streamOutlines.get(stream.name) ?? undeclared(stream.name)),
      ...stream,
      rate: rates.streams.get(stream.name),
    })),
  }
}

function undeclared(name: string): StreamOutline {
  // On Kafka, a view's shards pass their work to each other through a topic of this name.
  const isInternal = name.endsWith('.internal-updates')
  return { name, key: [], fields: {}, derived: isInternal, builtIn: isInternal }
}

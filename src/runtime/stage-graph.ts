import type { Stage } from './stage.ts'

/** These stages and all that feed them, each after its feeders. A project has no cycle of streams. */
export function withFeeders(wanted: readonly Stage[], all: readonly Stage[]): Stage[] {
  const ordered = new Set<Stage>()
  const visit = (stage: Stage): void => {
    if (ordered.has(stage)) return
    for (const other of [...feedersOf(stage, all), ...awaitedBy(stage, all)]) visit(other)
    ordered.add(stage)
  }
  wanted.forEach(visit)
  return [...ordered]
}

/** The stages that it consults, but for those that might be waiting for it. */
export function awaitedBy(stage: Stage, all: readonly Stage[]): Stage[] {
  return consultedBy(stage, all).filter((consulted) => {
    const needed = new Set([consulted])
    for (const each of needed)
      for (const other of [...feedersOf(each, all), ...consultedBy(each, all)]) needed.add(other)
    return !needed.has(stage)
  })
}

function feedersOf({ reads }: Stage, all: readonly Stage[]): Stage[] {
  return all.filter(({ writes }) => writes.some((stream) => reads.includes(stream)))
}

function consultedBy({ consults = [] }: Stage, all: readonly Stage[]): Stage[] {
  return all.filter(({ name }) => consults.includes(name))
}

/** The stages that a stream's messages reach, directly or through other stages. */
export function fedBy(stream: string, all: readonly Stage[]): Stage[] {
  const streams = new Set([stream])
  const reached = new Set<Stage>()
  for (const name of streams) {
    for (const stage of all.filter(({ reads }) => reads.includes(name))) {
      reached.add(stage)
      for (const written of stage.writes) streams.add(written)
    }
  }
  return [...reached]
}

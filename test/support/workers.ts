import { expect, onTestFailed, onTestFinished } from 'vitest'
import type { Running, StartOptions, Workspace } from './workspace.ts'

export interface Worker {
  readonly server: Running
  readonly url: string
}

/** A `run` that ends in good order with the test: a killed one may leave locks that hold up the cleaning. */
export async function startWorker(space: Workspace, options = ''): Promise<Worker> {
  const server = space.start(`run --port 0 ${options}`)
  onTestFinished(async () => void (await server.stop()))
  return { server, url: await server.printed(/http:\S+(?=\n)/) }
}

/** Waits until the logs of these workers show that each has some of the shards, and that they have all. */
export async function expectSharing(workers: readonly Running[], shardCount: number): Promise<void> {
  const shardsOf = ({ stderr }: Running): number[] =>
    JSON.parse(stderr.match(/(?<="shards":)\[.*?\]/g)?.at(-1) ?? '[]')
  const sharing = (): object => ({
    idle: workers.filter((worker) => shardsOf(worker).length === 0).length,
    shards: workers.flatMap(shardsOf).sort((a, b) => a - b),
  })
  await expect.poll(sharing).toEqual({ idle: 0, shards: [...Array(shardCount).keys()] })
}

/** A `run` whose last words are shown if its seeded test fails. */
export async function startSeededWorker(
  space: Workspace,
  options: StartOptions,
  seed: number,
): Promise<Worker> {
  const worker = await space.serve(options)
  const { server } = worker
  onTestFailed(() =>
    console.error(`Seed ${seed}, worker ${server.child.pid}:\n${server.stderr.slice(-2000)}`),
  )
  return worker
}

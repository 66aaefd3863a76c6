// For sending and looking from the test's own process, which is quicker than with commands.

import { onTestFinished } from 'vitest'
import { type Millrace, open } from '../../src/index.ts'
import type { Workspace } from './workspace.ts'

/** Opens the workspace's project. It is closed with the test at the latest. */
export async function openIn({ folder }: Workspace): Promise<Millrace> {
  const project = await open(folder)
  onTestFinished(() => project.close())
  return project
}

export async function gather<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = []
  for await (const item of items) all.push(item)
  return all
}

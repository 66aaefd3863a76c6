import type { ReactNode } from 'react'
import { NotFound } from '../ui/not-found.tsx'
import { QueuePage } from './queue-page.tsx'

export function QueueSection({ path }: { path: readonly string[] }): ReactNode {
  return path.length === 0 ? <QueuePage /> : <NotFound what="such page" />
}

import './troubles.css'
import type { ReactNode } from 'react'
import type { Stage } from '../api/project.tsx'
import { counted } from '../ui/format.ts'
import { StageProblems } from '../ui/stage.tsx'

/** One database that is down may fail dozens of stages, whose notices would push the graph out of sight. */
const SHOWN_MAX = 2

export function Troubles({ stages }: { stages: readonly Stage[] }): ReactNode {
  const troubled = [
    ...stages.filter(({ state }) => state === 'failing'),
    ...stages.filter(({ state, warnings }) => state !== 'failing' && warnings.length > 0),
  ]
  // The queue has its own figure, so its notices would only bury the failures.
  const notices = troubled.map((stage) => <StageProblems key={stage.name} stage={{ ...stage, queued: 0 }} />)
  const rest = notices.slice(SHOWN_MAX)
  return (
    <>
      {notices.slice(0, SHOWN_MAX)}
      {rest.length > 0 && (
        <details className="more-troubles">
          <summary>
            {counted(rest.length, 'more stage has', 'more stages have')} a failure or a warning
          </summary>
          <div className="stack">{rest}</div>
        </details>
      )}
    </>
  )
}

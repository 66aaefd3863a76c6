import type { ReactNode } from 'react'
import type { Stage } from '../api/project.tsx'
import { Badge, Notice } from '../ui/feedback.tsx'
import { capitalized, counted, formatCount } from '../ui/format.ts'
import { Share } from '../ui/share.tsx'

type Progress = NonNullable<Stage['rebuild']>

const PHASES: Readonly<Record<Progress['phase'], readonly [work: string, unit: string]>> = {
  copying: ['copying the stored records', 'record'],
  reading: ['reading the streams that it cannot copy', 'message'],
  assembling: ['assembling the new documents', 'document'],
  emitting: ['telling its stream what differs', 'document'],
}

const READERS: Readonly<Record<Progress['readers'], string>> = {
  old: 'Readers see the documents of the old definition.',
  new: 'Readers already see the new documents.',
  mixed: 'Readers see each old document until its new one is assembled.',
}

export function Rebuild({
  rebuild: { phase, done, total, readers },
  isPaused,
}: {
  rebuild: Progress
  isPaused: boolean
}): ReactNode {
  const [work, unit] = PHASES[phase]
  return (
    <Notice tone="accent" title={`Rebuilding: ${work}`}>
      {/* Its figures change every second, which a screen reader should not keep announcing. */}
      <div className="stack tight" aria-live="off">
        <Share label="Rebuild" done={done} total={total} />
        <p>
          {total === undefined
            ? counted(done, unit)
            : `${formatCount(done)} of about ${counted(total, unit)}`}
          . {READERS[readers]} {isPaused && 'It goes on when the view is resumed.'}
        </p>
      </div>
    </Notice>
  )
}

export function RebuildBadge({ rebuild }: { rebuild: Progress | undefined }): ReactNode {
  return rebuild ? (
    <Badge tone="accent">{capitalized(rebuild.phase)}</Badge>
  ) : (
    <span className="muted">–</span>
  )
}

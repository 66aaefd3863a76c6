import { CopyIcon, PauseIcon, PencilIcon, PlayIcon, RocketIcon, SquareFillIcon } from '@primer/octicons-react'
import { type ReactNode, useState } from 'react'
import { post } from '../../api/client.ts'
import { useAction } from '../../api/use-action.ts'
import { refresh } from '../../api/use-api.ts'
import { Button, LinkButton } from '../../ui/controls.tsx'
import { ConfirmButton } from '../../ui/dialog.tsx'
import { counted } from '../../ui/format.ts'
import { toast } from '../../ui/toasts.tsx'
import { journeyHref, journeyRoute, type Summary, useDrafts } from '../api.ts'
import { ExportButton } from '../export.tsx'
import type { Definition } from '../model/paths.ts'
import { NewJourneyDialog } from '../new-journey.tsx'
import { isOver } from '../states.tsx'

interface ActionsProps {
  readonly journey: Summary
  readonly definition: Definition
}

export function JourneyActions({ journey, definition }: ActionsProps): ReactNode {
  const { name, state, origin, counts } = journey
  const hasDraft = useDrafts()?.some((draft) => draft.name === name)
  const order = (verb: string): Promise<unknown> => post(journeyRoute(name, [verb]))
  /** The button goes with the state, and its dialog must be open until then to pass the focus on. */
  const change = (verb: string): Promise<unknown> => order(verb).then(refresh)
  const isPaused = state === 'PAUSED'
  const pausing = useAction(() =>
    order(isPaused ? 'resume' : 'pause').catch((error: Error) => toast('bad', error.message)),
  )
  return (
    <div className="row journey-actions">
      <ExportButton name={name} definition={definition} />
      <CopyButton journey={journey} definition={definition} />
      {state === 'DRAFT' || isOver(state) ? (
        <ConfirmButton
          icon={RocketIcon}
          question={state === 'DRAFT' ? `Publish ${name}?` : `Begin ${name} anew?`}
          consequence="From now on people enter it, and get its messages."
          verb="Publish"
          onConfirm={() => change('publish')}
        >
          {state === 'DRAFT' ? 'Publish' : 'Begin anew'}
        </ConfirmButton>
      ) : (
        <>
          <Button
            icon={isPaused ? PlayIcon : PauseIcon}
            isBusy={pausing.isBusy}
            onClick={() => pausing.run()}
          >
            {isPaused ? 'Resume' : 'Pause'}
          </Button>
          <ConfirmButton
            look="danger"
            icon={SquareFillIcon}
            question={`Stop ${name}?`}
            consequence={`Nobody enters any more, and the journey ends for good for ${counted(counts.active, 'person who is', 'people who are')} on their way. To hold them where they are, pause it instead.`}
            verb="Stop the journey"
            onConfirm={() => change('stop')}
          >
            Stop
          </ConfirmButton>
        </>
      )}
      {origin === 'api' && (
        <LinkButton look="primary" icon={PencilIcon} href={journeyHref(name, ['edit'])}>
          {hasDraft ? 'Edit the draft' : 'Edit'}
        </LinkButton>
      )}
    </div>
  )
}

export function CopyButton({ journey: { name, origin }, definition }: ActionsProps): ReactNode {
  const [isAsking, setAsking] = useState(false)
  return (
    <>
      <Button icon={CopyIcon} onClick={() => setAsking(true)}>
        Edit a copy
      </Button>
      {isAsking && (
        <NewJourneyDialog
          title={`Copy ${name}`}
          suggestion={`${name}-copy`}
          definition={definition}
          onClose={() => setAsking(false)}
        >
          <p>
            {origin === 'file' &&
              `${name} is written in millrace.yaml, and changes only there. You can export your copy for that file. `}
            A copy that you publish runs beside {name}, so people may enter both.
          </p>
        </NewJourneyDialog>
      )}
    </>
  )
}

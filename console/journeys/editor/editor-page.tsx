import { FileCodeIcon } from '@primer/octicons-react'
import { type ReactNode, useState } from 'react'
import { hrefOf } from '../../address.ts'
import { Empty, Loaded } from '../../ui/feedback.tsx'
import { Card, Page } from '../../ui/layout.tsx'
import { NotFound } from '../../ui/not-found.tsx'
import type { Summary } from '../api.ts'
import { ExportButton } from '../export.tsx'
import { NO_DRAFT } from '../model/draft-keeper.ts'
import type { Definition } from '../model/paths.ts'
import { CopyButton } from '../operate/actions.tsx'
import { Editor } from './editor.tsx'
import { useOpenedDraft } from './use-draft.ts'

interface EditorPageProps {
  readonly name: string
  /** Undefined until it has been published. */
  readonly journey: Summary | undefined
}

export function EditorPage(props: EditorPageProps): ReactNode {
  const [opening, setOpening] = useState(0)
  return <Opening key={opening} {...props} onReopen={() => setOpening(opening + 1)} />
}

function Opening({ name, journey, onReopen }: EditorPageProps & { onReopen(): void }): ReactNode {
  const opened = useOpenedDraft(name)
  const draft = opened.data
  if (opened.error?.status === 404 || opened.error?.code === 'bad-name')
    return <NotFound what={`journey named “${name}”`} />
  if (draft && (journey?.origin !== 'file' || draft.revision !== NO_DRAFT))
    return <Editor name={name} journey={journey} draft={draft} onReopen={onReopen} />
  return (
    <Page title={name} parent={{ label: 'Journeys', href: hrefOf(['journeys']) }}>
      <Loaded from={opened}>
        {({ definition }) => journey && <FromFile journey={journey} definition={definition} />}
      </Loaded>
    </Page>
  )
}

function FromFile({ journey, definition }: { journey: Summary; definition: Definition }): ReactNode {
  return (
    <Card>
      <Empty icon={FileCodeIcon} title="This journey is written in millrace.yaml">
        <p>It changes only there. Edit a copy, and then publish that, or export it for the file.</p>
        <div className="row">
          <CopyButton journey={journey} definition={definition} />
          <ExportButton name={journey.name} definition={definition} />
        </div>
      </Empty>
    </Card>
  )
}

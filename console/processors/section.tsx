import type { ReactNode } from 'react'
import { hrefOf } from '../address.ts'
import { route } from '../api/client.ts'
import type { Stage } from '../api/project.tsx'
import type { Output } from '../api/types.ts'
import { useApi } from '../api/use-api.ts'
import { LinkButton } from '../ui/controls.tsx'
import { Loaded, Notice } from '../ui/feedback.tsx'
import { Code } from '../ui/json-view.tsx'
import { Card, Tabs } from '../ui/layout.tsx'
import { NotFound } from '../ui/not-found.tsx'
import { ScriptEditor } from '../ui/script-editor.tsx'
import { StreamLinks } from '../ui/stage.tsx'
import { StageFigures, WhatItDoes } from '../ui/stage-cards.tsx'
import { countColumn, StageListPage, StagePage } from '../ui/stage-pages.tsx'
import { ProcessorTrial } from './trial.tsx'

/** The script may be saved in an editor meanwhile. */
const SCRIPT_MS = 3000

const EXAMPLE = `processors:
  tidy: { from: signups, to: customers, drop: [password], script: ./tidy.js }`

export function ProcessorsSection({ path: [name, tab, ...rest] }: { path: readonly string[] }): ReactNode {
  if (name === undefined) return <ProcessorList />
  if (rest.length > 0 || (tab ?? 'try') !== 'try') return <NotFound what="such page" />
  return (
    <StagePage kind="processor" name={name} section="processors">
      {(stage) => <ProcessorPage stage={stage} isTrying={tab === 'try'} />}
    </StagePage>
  )
}

function ProcessorList(): ReactNode {
  return (
    <StageListPage
      kind="processor"
      title="Processors"
      summary="Steps and scripts that validate, filter, reshape and enrich a stream."
      columns={[
        { title: 'Reads', isMinor: true, cell: ({ reads }) => <StreamLinks names={reads} /> },
        { title: 'Writes', isMinor: true, cell: ({ writes }) => <StreamLinks names={writes} /> },
        countColumn('sent'),
      ]}
      whenEmpty={
        <>
          <p>
            A processor reads one stream and writes others. Add one to <code>millrace.yaml</code>:
          </p>
          <Code label="An example of a processor" text={EXAMPLE} />
        </>
      }
    />
  )
}

function ProcessorPage({ stage, isTrying }: { stage: Stage; isTrying: boolean }): ReactNode {
  const { name } = stage
  const shown = useApi<Output<'processor'>>(route(['processors', name]), SCRIPT_MS)
  const trialHref = hrefOf(['processors', name, 'try'])
  return (
    <>
      <StageFigures stage={stage} />
      <Tabs
        label="Processor"
        tabs={[
          { label: 'Definition', href: hrefOf(['processors', name]), isCurrent: !isTrying },
          { label: 'Try it', href: trialHref, isCurrent: isTrying },
        ]}
      />
      {!isTrying && <WhatItDoes stage={stage} />}
      <Loaded from={shown}>
        {(processor) =>
          isTrying ? (
            <ProcessorTrial processor={processor} />
          ) : (
            processor.script && <Script {...processor.script} trialHref={trialHref} />
          )
        }
      </Loaded>
    </>
  )
}

function Script({
  file,
  source,
  trialHref,
}: {
  file: string
  source?: string | undefined
  trialHref: string
}): ReactNode {
  if (source === undefined) return <Notice tone="warn" title={`The script ${file} cannot be read`} />
  return (
    <Card title={file} actions={<LinkButton href={trialHref}>Edit and try</LinkButton>}>
      <ScriptEditor aria-label="Source of the script" value={source.trimEnd()} readOnly />
    </Card>
  )
}

import type { ReactNode } from 'react'
import { hrefOf } from '../../address.ts'
import { useStages } from '../../api/project.tsx'
import { useApi } from '../../api/use-api.ts'
import { Loaded, Notice, Prose } from '../../ui/feedback.tsx'
import { Page, Tabs } from '../../ui/layout.tsx'
import { NotFound } from '../../ui/not-found.tsx'
import { StageProblems } from '../../ui/stage.tsx'
import { journeyHref, journeyRoute, type Shown, type Summary } from '../api.ts'
import { JourneyBadge } from '../states.tsx'
import { JourneyActions } from './actions.tsx'
import { Audience } from './audience.tsx'
import { FlowTab } from './flow-tab.tsx'
import { Messages } from './messages.tsx'
import { People } from './people.tsx'
import { Person } from './person.tsx'
import { Versions } from './versions.tsx'

const TABS = new Map([
  ['', 'Flow'],
  ['people', 'People'],
  ['messages', 'Messages'],
  ['audience', 'Audience'],
  ['versions', 'Versions'],
])

export function JourneyPage({
  journey,
  path: [tab = '', item],
}: {
  journey: Summary
  path: readonly string[]
}): ReactNode {
  const { name, state, version, origin, description, reason } = journey
  const stage = useStages('journey').find((each) => each.name === name)
  // A version never changes, so it is got once.
  const shown = useApi<Shown>(journeyRoute(name, [], { version: version || undefined }))
  if (!TABS.has(tab)) return <NotFound what="such page" />
  const facts = [description, version > 0 && `Version ${version}`, origin === 'file' && 'From millrace.yaml']
  return (
    <Page
      title={name}
      parent={{ label: 'Journeys', href: hrefOf(['journeys']) }}
      badge={<JourneyBadge state={state} />}
      summary={facts.filter(Boolean).join(' · ')}
      actions={shown.data && <JourneyActions journey={journey} definition={shown.data.definition} />}
    >
      {reason !== undefined && (
        <Notice tone="warn" title={`${name} has been paused`}>
          <p>
            <Prose text={reason} />
          </p>
        </Notice>
      )}
      {stage && <StageProblems stage={stage} />}
      <Tabs
        label="Pages of the journey"
        tabs={[...TABS].map(([each, label]) => ({
          label,
          href: journeyHref(name, each ? [each] : []),
          isCurrent: each === tab,
        }))}
      />
      <Loaded from={shown}>
        {({ definition, versions }) => (
          <>
            {tab === '' && <FlowTab name={name} definition={definition} />}
            {tab === 'people' &&
              (item === undefined ? (
                <People name={name} definition={definition} />
              ) : (
                <Person name={name} id={item} />
              ))}
            {tab === 'messages' && <Messages name={name} />}
            {tab === 'audience' && <Audience journey={journey} definition={definition} />}
            {tab === 'versions' && <Versions journey={journey} versions={versions} />}
          </>
        )}
      </Loaded>
    </Page>
  )
}

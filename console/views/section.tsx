import './views.css'
import type { ReactNode } from 'react'
import { hrefOf } from '../address.ts'
import type { Stage } from '../api/project.tsx'
import { Loaded } from '../ui/feedback.tsx'
import { formatCount, formatRate } from '../ui/format.ts'
import { Code } from '../ui/json-view.tsx'
import { Figures, Tabs } from '../ui/layout.tsx'
import { NotFound } from '../ui/not-found.tsx'
import { StreamLinks } from '../ui/stage.tsx'
import { StageListPage, StagePage } from '../ui/stage-pages.tsx'
import { DocumentDrawer } from './document-drawer.tsx'
import { Documents } from './documents.tsx'
import { Joins } from './joins.tsx'
import { Rebuild, RebuildBadge } from './rebuild.tsx'
import { Verify } from './verify.tsx'
import { useView } from './view.ts'

const TABS = [
  ['Joins', undefined],
  ['Documents', 'documents'],
  ['Verify', 'verify'],
] as const

const EXAMPLE = `views:
  customer360:
    from: customers
    join:
      orders: { on: { customerId: id } }`

export function ViewsSection({ path: [name, ...path] }: { path: readonly string[] }): ReactNode {
  if (name === undefined) return <ViewList />
  if (!TABS.some(([, tab]) => tab === path[0])) return <NotFound what="such page" />
  return (
    <StagePage kind="view" name={name} section="views">
      {(stage) => <ViewPage stage={stage} path={path} />}
    </StagePage>
  )
}

function ViewList(): ReactNode {
  return (
    <StageListPage
      kind="view"
      title="Views"
      summary="Streams joined into documents that stay current."
      columns={[
        { title: 'Reads', isMinor: true, cell: ({ reads }) => <StreamLinks names={reads} /> },
        { title: 'Rebuild', isMinor: true, cell: ({ rebuild }) => <RebuildBadge rebuild={rebuild} /> },
        {
          title: 'Documents',
          look: 'number',
          isMinor: true,
          cell: ({ name }) => <DocumentCount name={name} />,
        },
      ]}
      whenEmpty={
        <>
          <p>
            A view joins streams into nested documents. Add one to <code>millrace.yaml</code>:
          </p>
          <Code label="An example of a view" text={EXAMPLE} />
        </>
      }
    />
  )
}

function DocumentCount({ name }: { name: string }): ReactNode {
  const { data } = useView(name)
  return data ? formatCount(data.documents) : '–'
}

function ViewPage({ stage, path: [tab, key, side] }: { stage: Stage; path: readonly string[] }): ReactNode {
  const { name, rebuild, rate, lag, counts } = stage
  const shown = useView(name)
  return (
    <>
      {rebuild && <Rebuild rebuild={rebuild} isPaused={stage.state === 'paused'} />}
      <Figures
        figures={[
          ['Rate', formatRate(rate)],
          ['Lag', formatCount(lag)],
          ['Documents', <DocumentCount key="count" name={name} />],
          ['Changes sent', formatCount(counts.sent ?? 0)],
        ]}
      />
      <Tabs
        label="View"
        tabs={TABS.map(([label, segment]) => ({
          label,
          href: hrefOf(segment ? ['views', name, segment] : ['views', name]),
          isCurrent: segment === tab,
        }))}
      />
      <Loaded from={shown}>
        {(view) => {
          if (tab === undefined) return <Joins view={view} />
          if (tab === 'verify') return <Verify view={view} />
          return (
            <>
              <Documents view={view} />
              {key !== undefined && (
                <DocumentDrawer view={view} documentKey={key} showsWhy={side === 'why'} />
              )}
            </>
          )
        }}
      </Loaded>
    </>
  )
}

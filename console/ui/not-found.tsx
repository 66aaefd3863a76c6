import type { ReactNode } from 'react'
import { hrefOf } from '../address.ts'
import { LinkButton } from './controls.tsx'
import { Empty } from './feedback.tsx'
import { Card, Page } from './layout.tsx'

export function NotFound({ what }: { what: string }): ReactNode {
  return (
    <Page title="Not found">
      <Card>
        <Empty title={`There is no ${what}`}>
          <p>It may have been renamed or removed.</p>
          <LinkButton href={hrefOf([])}>Go to the overview</LinkButton>
        </Empty>
      </Card>
    </Page>
  )
}

import { PlayIcon } from '@primer/octicons-react'
import { type ReactNode, useEffect, useState } from 'react'
import { setQuery, useAddress } from '../address.ts'
import { post, route } from '../api/client.ts'
import type { Output } from '../api/types.ts'
import { useAction } from '../api/use-action.ts'
import { Button, CodeInput, Field, Form } from '../ui/controls.tsx'
import { Failure } from '../ui/feedback.tsx'
import { Card } from '../ui/layout.tsx'
import { SqlResult } from './sql-result.tsx'

/** It reads any table. The first query that it offers is of this one. */
export function SqlBox({ table }: { table: string }): ReactNode {
  const addressed = useAddress().query.get('query') ?? firstQuery(table)
  const [text, setText] = useState(addressed)
  useEffect(() => setText(addressed), [addressed])
  const action = useAction(() => {
    setQuery({ query: text })
    return post<Output<'sql'>>(route(['sql']), { query: text })
  })
  return (
    <>
      <Card>
        <Form onSubmit={() => action.isBusy || action.run()}>
          <Field
            label="Query"
            hint="One SELECT, in SQLite's dialect, on any of the tables. Ctrl+Enter runs it."
          >
            <CodeInput rows={5} required value={text} onChange={({ target }) => setText(target.value)} />
          </Field>
          <div className="row">
            <Button type="submit" look="primary" icon={PlayIcon} isBusy={action.isBusy}>
              Run
            </Button>
          </div>
        </Form>
      </Card>
      <Failure error={action.error} />
      {action.result && <SqlResult result={action.result} />}
    </>
  )
}

function firstQuery(table: string): string {
  return `SELECT id, create_ts, source_payload\nFROM "${table.replaceAll('"', '""')}"\nORDER BY id DESC\nLIMIT 100`
}

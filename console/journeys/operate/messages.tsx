import { MailIcon, SearchIcon } from '@primer/octicons-react'
import { type ReactNode, useEffect, useState } from 'react'
import { closeItem, openItem, setQuery, useAddress } from '../../address.ts'
import type { Output } from '../../api/types.ts'
import { usePages } from '../../api/use-pages.ts'
import { Button, Field, Form } from '../../ui/controls.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { Empty, Loaded } from '../../ui/feedback.tsx'
import { formatTime } from '../../ui/format.ts'
import { Code } from '../../ui/json-view.tsx'
import { Card, Facts, Tabs } from '../../ui/layout.tsx'
import { Pager, Table } from '../../ui/table.tsx'
import { journeyHref, POLL_MS } from '../api.ts'
import { MailFrame } from '../mail-frame.tsx'

type Message = Output<'journeyPreviews'>

const PAGE_ROWS = 20

const idOf = ({ sendId, time, audienceId }: Message): string => sendId ?? `${time} ${audienceId}`
const stepOf = ({ touchPointId }: Message): string | undefined => touchPointId?.split('#').at(-1)
const titleOf = ({ subject, title, text, body, kind }: Message): string =>
  (subject || title || text || body || kind || 'Message').slice(0, 200)

export function Messages({ name }: { name: string }): ReactNode {
  const { query } = useAddress()
  const to = query.get('to') ?? ''
  const [typed, setTyped] = useState(to)
  useEffect(() => setTyped(to), [to])
  // A search by address reads thousands of messages, so it is not repeated.
  const pages = usePages<Message>(
    'previews',
    ['journeys', name, 'previews'],
    { to, newest: true, limit: PAGE_ROWS },
    to ? 0 : POLL_MS,
  )
  // An open message stays, although newer ones push it off the page.
  const [kept, keep] = useState<Message>()
  const opened = [kept, ...(pages.data ?? [])].find(
    (message) => message && idOf(message) === query.get('message'),
  )
  if (opened && opened !== kept) keep(opened)
  const open = (message: Message): void => openItem({ message: idOf(message), as: undefined })
  return (
    <>
      <Form className="row bottom" onSubmit={() => setQuery({ to: typed.trim() })}>
        <Field label="Recipient" className="grow">
          <input value={typed} autoComplete="off" onChange={({ target }) => setTyped(target.value)} />
        </Field>
        <Button type="submit" icon={SearchIcon}>
          Find
        </Button>
      </Form>
      <Card isFlush>
        <Loaded from={pages}>
          {(messages) =>
            messages.length > 0 ? (
              <Table
                label="Messages"
                rows={messages}
                keyOf={(message, index) => `${index} ${idOf(message)}`}
                columns={[
                  {
                    title: 'Message',
                    look: 'wide',
                    cell: (message) => (
                      <button type="button" className="row-link" onClick={() => open(message)}>
                        {titleOf(message)}
                      </button>
                    ),
                  },
                  { title: 'To', cell: (message) => message.to ?? message.audienceId },
                  { title: 'Step', isMinor: true, cell: stepOf },
                  { title: 'Time', isMinor: true, cell: ({ time }) => formatTime(time) },
                ]}
              />
            ) : (
              <Empty icon={MailIcon} title={to ? 'No message matches' : 'No previews yet'}>
                <p>
                  {pages.next
                    ? 'The next page looks further.'
                    : 'A step whose connection has the type “preview” sends nothing, and its messages are kept here.'}
                </p>
              </Empty>
            )
          }
        </Loaded>
        <Pager pages={pages} />
      </Card>
      {opened && <MessageDrawer name={name} message={opened} />}
    </>
  )
}

function MessageDrawer({ name, message }: { name: string; message: Message }): ReactNode {
  const { query } = useAddress()
  const { from, to, replyTo, time, audienceId, html, text, body } = message
  const forms = Object.entries({ Rendered: html, Text: text ?? body, Source: html }).filter(
    ([, content]) => content !== undefined,
  )
  const [form, content = ''] =
    forms.find(([label]) => label.toLowerCase() === query.get('as')) ?? forms[0] ?? []
  const hrefAs = (label: string): string =>
    journeyHref(name, ['messages'], { ...Object.fromEntries(query), as: label.toLowerCase() })
  return (
    <Dialog title={titleOf(message)} isDrawer onClose={() => closeItem('message')}>
      <Facts
        facts={[
          ['From', from],
          ['To', to],
          ['Reply to', replyTo],
          ['Step', stepOf(message)],
          ['Time', formatTime(time)],
          [
            'Person',
            <a key="person" href={journeyHref(name, ['people', audienceId])}>
              {audienceId}
            </a>,
          ],
        ]}
      />
      {forms.length > 1 && (
        <Tabs
          label="Forms of the message"
          tabs={forms.map(([label]) => ({ label, href: hrefAs(label), isCurrent: label === form }))}
        />
      )}
      {form === 'Rendered' ? <MailFrame html={content} /> : <Code label={form ?? 'Text'} text={content} />}
    </Dialog>
  )
}

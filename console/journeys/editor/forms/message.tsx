import type { ReactNode } from 'react'
import { useProject } from '../../../api/project.tsx'
import { MailFrame } from '../../mail-frame.tsx'
import { carriersOf, type Medium } from '../../model/blanks.ts'
import { type Path, textAt } from '../../model/paths.ts'
import { MissingConnection } from '../../setup.tsx'
import { useEditing } from '../editing.ts'
import { usePersonFields } from '../use-fields.ts'
import { ChoiceField, Toggle } from './choices.tsx'
import { More } from './groups.tsx'
import { ListField, TextField } from './inputs.tsx'
import { PairsField } from './pairs.tsx'
import { QuantityField } from './quantity.tsx'
import { placeholderOf, TemplateField } from './template.tsx'
import { WindowFields } from './timing.tsx'

const TO_HINTS = {
  email: "The person's address.",
  sms: "The person's phone number.",
  push: "The token of the person's device.",
}

export function MessageForm({ step, medium }: { step: Path; medium: Medium }): ReactNode {
  const at = (...keys: string[]): Path => [...step, medium, ...keys]
  const connections = carriersOf(medium, useProject().connections)
  const placeholders = [...usePersonFields().keys()].map(placeholderOf)
  const html = textAt(useEditing().definition, at('html'))
  return (
    <>
      <MissingConnection medium={medium} />
      <ChoiceField
        path={at('connection')}
        label="Connection"
        choices={connections.map(({ name, type }) => [name, `${name} (${type})`] as const)}
      />
      {medium === 'email' && (
        <TextField path={at('from')} label="From" placeholder="Shop <shop@example.com>" />
      )}
      {medium === 'sms' && (
        <TextField path={at('from')} label="From" hint="A number or a name. Without one, the connection's." />
      )}
      {medium !== 'webhook' && (
        <TextField path={at('to')} label="To" choices={placeholders} hint={TO_HINTS[medium]} />
      )}
      {medium === 'email' && <TextField path={at('subject')} label="Subject" />}
      {medium === 'push' && <TextField path={at('title')} label="Title" />}
      {medium === 'webhook' ? (
        <PairsField
          path={at('body')}
          label="Body"
          hint="Without any, the person's whole record is sent."
          left={{ label: 'Name' }}
          sign=":"
          right={{ label: 'Value', choices: placeholders }}
        />
      ) : (
        <TemplateField
          path={at('text')}
          label="Text"
          hint={'A missing field holds the message back. {{ name | default: "friend" }} allows for that.'}
        />
      )}
      {medium === 'email' && (
        <TemplateField path={at('html')} label="HTML" isCode hint="An email needs a text, HTML or both." />
      )}
      {html !== undefined && <MailFrame html={html} />}
      <More paths={[at('replyTo'), at('track'), at('retryFor'), at('inDoubt'), [...step, 'window']]}>
        {medium === 'email' && (
          <>
            <TextField path={at('replyTo')} label="Reply to" />
            <div>
              <Toggle path={at('track', 'opens')} label="Track opens" other={false} />
              <Toggle path={at('track', 'clicks')} label="Track clicks" other={false} />
            </div>
            <ListField
              path={at('track', 'hosts')}
              label="Also track links to"
              hint="Hosts that the HTML does not spell out, with commas between them."
            />
          </>
        )}
        <QuantityField
          path={at('retryFor')}
          label="Keep trying for"
          hint="If the server puts it off. The default is 3 days."
        />
        <Toggle path={at('inDoubt')} label="After a crash, rather skip it than send it twice" other="skip" />
        {medium !== 'webhook' && (
          <WindowFields path={[...step, 'window']} hint="In place of the journey's window." />
        )}
      </More>
    </>
  )
}

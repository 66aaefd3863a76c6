import { type KeyboardEvent, type ReactNode, useRef } from 'react'
import { textOf } from '../../../api/json.ts'
import { useSlot } from '../editing.ts'
import { usePersonFields } from '../use-fields.ts'
import { Setting, type SettingProps } from './inputs.tsx'

/** As Liquid reads it, where a name may have spaces. */
export function placeholderOf(field: string): string {
  return /^[A-Za-z_][\w.-]*$/.test(field) ? `{{ ${field} }}` : `{{ [${JSON.stringify(field)}] }}`
}

/** A text of several lines, into which the person's fields and the link to unsubscribe can be put. */
export function TemplateField({ isCode, ...setting }: SettingProps & { isCode?: boolean }): ReactNode {
  const { value, set } = useSlot(setting.path)
  const fields = [...usePersonFields().keys(), 'unsubscribeUrl']
  const area = useRef<HTMLTextAreaElement>(null)
  function insert(field: string): void {
    if (!area.current) return
    const { selectionStart, selectionEnd } = area.current
    area.current.setRangeText(placeholderOf(field), selectionStart, selectionEnd, 'end')
    area.current.focus()
    set(area.current.value)
  }
  return (
    <div className="journey-template">
      <Setting {...setting}>
        <textarea
          ref={area}
          rows={5}
          className={isCode ? 'mono' : undefined}
          spellCheck={!isCode}
          value={textOf(value)}
          onChange={({ target }) => set(target.value || undefined)}
        />
      </Setting>
      {fields.length > 0 && (
        <select
          aria-label={`Insert a field into ${setting.label}`}
          value=""
          onChange={({ target }) => insert(target.value)}
          onKeyDown={openOnArrow}
        >
          <option value="">Insert a field</option>
          {fields.map((field) => (
            <option key={field}>{field}</option>
          ))}
        </select>
      )}
    </div>
  )
}

/** In a closed list an arrow key would choose, and so insert, the first field. */
function openOnArrow(event: KeyboardEvent<HTMLSelectElement>): void {
  if (!event.key.startsWith('Arrow') || !event.currentTarget.showPicker) return
  event.preventDefault()
  event.currentTarget.showPicker()
}

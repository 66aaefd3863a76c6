import './dialog.css'
import { XIcon } from '@primer/octicons-react'
import { type MouseEvent, type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react'
import { useAction } from '../api/use-action.ts'
import { Button } from './controls.tsx'
import { Failure } from './feedback.tsx'
import { OutageNotice } from './outage.tsx'
import { Toasts } from './toasts.tsx'

interface DialogProps {
  readonly title: string
  /** It stands at the side, with the height of the window. */
  readonly isDrawer?: boolean
  onClose(): void
  readonly children: ReactNode
}

/** Is open for as long as it is rendered. The browser holds the focus inside, and gives it back afterwards. */
export function Dialog({ title, isDrawer, onClose, children }: DialogProps): ReactNode {
  const id = useId()
  const element = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const dialog = element.current
    dialog?.showModal()
    return () => {
      dialog?.close()
      // The button that opened it may go with it.
      setTimeout(() => {
        if (document.activeElement === document.body)
          document.querySelector('main')?.focus({ preventScroll: true })
      })
    }
  }, [])
  return (
    <dialog
      ref={element}
      className={isDrawer ? 'drawer' : undefined}
      aria-labelledby={id}
      onClose={({ target, currentTarget }) => target === currentTarget && onClose()}
      onMouseDown={(event) => {
        if (isDrawer && asksToLeave(event)) {
          event.preventDefault()
          onClose()
        }
      }}
    >
      <div className="card-head">
        <h2 id={id}>{title}</h2>
        <Button look="quiet" icon={XIcon} aria-label="Close" onClick={onClose} />
      </div>
      <div className="card-body stack">
        {isDrawer && <OutageNotice />}
        {children}
      </div>
      {isDrawer && <Toasts />}
    </dialog>
  )
}

/** A press beside a drawer closes it, unless that would lose an edit. */
function asksToLeave({ target, currentTarget, clientX }: MouseEvent): boolean {
  return (
    target === currentTarget &&
    clientX < currentTarget.getBoundingClientRect().left &&
    !currentTarget.querySelector('textarea')
  )
}

interface ConfirmProps extends Omit<Parameters<typeof Button>[0], 'onClick'> {
  readonly question: string
  /** What will happen, and what cannot be undone. */
  readonly consequence: ReactNode
  /** The text of the button that does it. */
  readonly verb: string
  onConfirm(): Promise<unknown>
}

/** A button that asks before it does what cannot be undone. */
export function ConfirmButton({
  question,
  consequence,
  verb,
  onConfirm,
  ...button
}: ConfirmProps): ReactNode {
  const [isAsking, setAsking] = useState(false)
  const action = useAction(async () => {
    await onConfirm()
    setAsking(false)
  })
  function close(): void {
    setAsking(false)
    action.reset()
  }
  return (
    <>
      <Button {...button} onClick={() => setAsking(true)} />
      {isAsking && (
        <Dialog title={question} onClose={close}>
          <p>{consequence}</p>
          <Failure error={action.error} />
          <div className="dialog-actions">
            <Button onClick={close}>Cancel</Button>
            <Button look="danger" isBusy={action.isBusy} onClick={() => action.run()}>
              {verb}
            </Button>
          </div>
        </Dialog>
      )}
    </>
  )
}

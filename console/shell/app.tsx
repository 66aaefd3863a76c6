import './shell.css'
import { type ReactNode, useEffect, useRef } from 'react'
import { useAddress } from '../address.ts'
import { isLockedOut } from '../api/client.ts'
import { ProjectScope, useLiveProject } from '../api/project.tsx'
import { useSignal } from '../signal.ts'
import { Loading } from '../ui/feedback.tsx'
import { Page } from '../ui/layout.tsx'
import { NotFound } from '../ui/not-found.tsx'
import { Outage, OutageNotice } from '../ui/outage.tsx'
import { Toasts } from '../ui/toasts.tsx'
import { Boundary } from './boundary.tsx'
import { Menu } from './menu.tsx'
import { sectionNamed } from './sections.ts'
import { SignIn } from './sign-in.tsx'

export function App(): ReactNode {
  return useSignal(isLockedOut) ? <SignIn /> : <Console />
}

function Console(): ReactNode {
  const { project, error } = useLiveProject()
  const address = useAddress()
  const [name = '', ...path] = address.path
  const section = sectionNamed(name)
  const subject = JSON.stringify([name, path[0]])
  const main = useRef<HTMLElement>(null)
  const shown = useRef(subject)
  // As after a page load, the keyboard and screen readers begin at the top of what is new.
  useEffect(() => {
    if (shown.current === subject) return
    shown.current = subject
    main.current?.focus({ preventScroll: true })
    scrollTo(0, 0)
  }, [subject])
  return (
    <div className="shell">
      <Menu project={project} current={name} isConnected={!error} onSkip={() => main.current?.focus()} />
      <main ref={main} tabIndex={-1}>
        <Outage value={error}>
          <OutageNotice />
          {project ? (
            <ProjectScope project={project}>
              <Boundary key={subject} address={address}>
                {section ? <section.Pages path={path} /> : <NotFound what="such page" />}
              </Boundary>
            </ProjectScope>
          ) : (
            <Page title={section?.label ?? 'Millrace'}>{!error && <Loading />}</Page>
          )}
        </Outage>
        <Toasts />
      </main>
    </div>
  )
}

import { MoonIcon, SignOutIcon, SunIcon, ThreeBarsIcon, XIcon } from '@primer/octicons-react'
import { type ReactNode, useState } from 'react'
import { hrefOf } from '../address.ts'
import { setToken, token } from '../api/client.ts'
import { type Project, queuedIn } from '../api/project.tsx'
import { useSignal } from '../signal.ts'
import { Button } from '../ui/controls.tsx'
import { Badge } from '../ui/feedback.tsx'
import { formatBrief } from '../ui/format.ts'
import { chooseTheme, theme } from '../ui/theme.ts'
import { MENU, type Section } from './sections.ts'

interface MenuProps {
  readonly project: Project | undefined
  readonly current: string
  readonly isConnected: boolean
  onSkip(): void
}

export function Menu({ project, current, isConnected, onSkip }: MenuProps): ReactNode {
  const [isOpen, setOpen] = useState(false)
  return (
    <header className={`menu ${isOpen ? 'open' : ''}`}>
      <button type="button" className="button skip" onClick={onSkip}>
        Skip to the page
      </button>
      <div className="menu-top">
        <Brand />
        <Button
          look="quiet"
          icon={isOpen ? XIcon : ThreeBarsIcon}
          aria-label="Menu"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        />
      </div>
      <nav aria-label="Pages">
        {MENU.map(([heading, sections]) => (
          <div key={heading}>
            <p className="menu-heading">{heading}</p>
            {sections.map((section) => (
              <a
                key={section.name}
                href={hrefOf([section.name])}
                aria-current={section.name === current ? 'page' : undefined}
                onClick={() => setOpen(false)}
              >
                <section.icon />
                <span>{section.label}</span>
                {project && <Mark section={section} project={project} />}
              </a>
            ))}
          </div>
        ))}
      </nav>
      <Foot project={project} isConnected={isConnected} />
    </header>
  )
}

export function Brand(): ReactNode {
  return (
    <span className="brand">
      <img src="console/logo.svg" alt="" width={26} height={26} />
      Millrace
    </span>
  )
}

function Mark({ section: { name, kinds }, project }: { section: Section; project: Project }): ReactNode {
  const isQueue = name === 'queue'
  const count = isQueue
    ? queuedIn(project)
    : project.stages.filter(({ kind, state }) => state === 'failing' && kinds.includes(kind)).length
  return (
    count > 0 && (
      <Badge tone={isQueue ? 'warn' : 'bad'}>
        {formatBrief(count)}
        <span className="unseen">{isQueue ? ' queued' : ' failing'}</span>
      </Badge>
    )
  )
}

function Foot({ project, isConnected }: Pick<MenuProps, 'project' | 'isConnected'>): ReactNode {
  const other = useSignal(theme) === 'dark' ? 'light' : 'dark'
  return (
    <div className="menu-foot">
      <div>
        <Badge tone={!isConnected ? 'bad' : project ? 'good' : 'neutral'} hasDot>
          {!isConnected ? 'Disconnected' : project ? 'Live' : 'Connecting'}
        </Badge>
        {project && (
          <p className="muted">
            {[`v${project.version}`, ...new Set([project.log, project.store])].join(' · ')}
          </p>
        )}
      </div>
      <Button
        look="quiet"
        icon={other === 'dark' ? MoonIcon : SunIcon}
        aria-label={`Use the ${other} theme`}
        onClick={() => chooseTheme(other)}
      />
      {useSignal(token) !== null && (
        <Button look="quiet" icon={SignOutIcon} aria-label="Sign out" onClick={signOut} />
      )}
    </div>
  )
}

/** The reload drops all that was fetched. */
function signOut(): void {
  setToken(null)
  location.reload()
}

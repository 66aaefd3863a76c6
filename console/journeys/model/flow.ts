// What the canvas draws: the entry, the steps, and each way out as a small box of its own.

import type { Definition } from './paths.ts'
import { type Outlet, outletsOf, startOutlet, stepNames } from './steps.ts'

const ENTRY_ID = 'entry'

/** A way back is named and not drawn, as its line would cross the steps in between. */
export type Course = 'onward' | 'back' | 'end' | 'nowhere'

export type Part =
  | { readonly type: 'entry'; readonly id: string }
  | { readonly type: 'step'; readonly id: string; readonly name: string }
  | { readonly type: 'outlet'; readonly id: string; readonly outlet: Outlet; readonly course: Course }

export interface Flow {
  /** In the order in which a person meets them, which is the keyboard's too. */
  readonly parts: readonly Part[]
  readonly links: readonly { readonly from: string; readonly to: string; readonly outlet: Outlet }[]
}

export function stepId(name: string | undefined): string {
  return name === undefined ? ENTRY_ID : `step ${name}`
}

export function flowOf(definition: Definition): Flow {
  const names = new Set(stepNames(definition))
  const parts: Part[] = [{ type: 'entry', id: ENTRY_ID }]
  const links: Flow['links'][number][] = []
  const [seen, trail] = [new Set<string>(), new Set<string>()]
  function follow(outlet: Outlet): void {
    const { step, path, target } = outlet
    const id = `outlet ${path.join('/')}`
    const course =
      target === undefined ? 'end' : !names.has(target) ? 'nowhere' : trail.has(target) ? 'back' : 'onward'
    parts.push({ type: 'outlet', id, outlet, course })
    links.push({ from: stepId(step), to: id, outlet })
    if (target === undefined || course !== 'onward') return
    links.push({ from: id, to: stepId(target), outlet })
    visit(target)
  }
  function visit(name: string): void {
    if (seen.has(name)) return
    seen.add(name)
    trail.add(name)
    parts.push({ type: 'step', id: stepId(name), name })
    outletsOf(definition, name).forEach(follow)
    trail.delete(name)
  }
  follow(startOutlet(definition))
  names.forEach(visit)
  return { parts, links }
}

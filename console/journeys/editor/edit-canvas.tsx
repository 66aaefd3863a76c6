import { PlusIcon } from '@primer/octicons-react'
import { type ReactNode, useState } from 'react'
import { Badge } from '../../ui/feedback.tsx'
import { BoxHead, OutletText } from '../canvas/boxes.tsx'
import { Canvas } from '../canvas/canvas.tsx'
import { focusBox } from '../canvas/keyboard.ts'
import { connect, removeStep } from '../model/edits.ts'
import { type Part, stepId } from '../model/flow.ts'
import { type Path, startsWith } from '../model/paths.ts'
import { type Problem, placeOf } from '../model/problems.ts'
import { allOutlets, type Outlet } from '../model/steps.ts'
import { AddStepDialog, outletName } from './add-step.tsx'
import { type Editing, goTo, select, useEditing } from './editing.ts'
import { errorsIn } from './problem-list.tsx'

const SIZES = { stepHeight: 54, outletWidth: 30 }

export function EditCanvas({ step }: { step: string | undefined }): ReactNode {
  const editing = useEditing()
  const { definition, problems, change } = editing
  const [adding, setAdding] = useState<Outlet>()

  function draw(part: Part): ReactNode {
    if (part.type === 'outlet') {
      const { outlet, course } = part
      const isFaulty = problems.some(({ path }) => startsWith(path, outlet.path))
      return (
        <button
          type="button"
          className={`journey-outlet nopan ${isFaulty ? 'faulty' : ''}`}
          onClick={() => setAdding(outlet)}
        >
          <PlusIcon size={14} />
          <span className="unseen">
            Add a step {outletName({ ...outlet, label: '' })}
            {outlet.label && ':'}
          </span>
          <OutletText outlet={outlet} course={course} />
        </button>
      )
    }
    const name = part.type === 'step' ? part.name : undefined
    const own = problems.filter(({ path }) => placeOf(path).step === name && path.join() !== 'steps')
    return (
      <button
        type="button"
        className={`journey-box nopan ${errorsIn(own).length > 0 ? 'faulty' : ''}`}
        aria-current={name === step}
        onClick={({ detail }) =>
          open(name === undefined ? (own[0]?.path.slice(0, 1) ?? []) : ['steps', name], detail > 0)
        }
        onKeyDown={({ key }) =>
          name !== undefined && /^(Delete|Backspace)$/.test(key) && remove(editing, name)
        }
      >
        <BoxHead definition={definition} step={name} mark={<ProblemCount problems={own} />} />
      </button>
    )
  }
  return (
    <>
      <Canvas
        label="The journey's steps"
        definition={definition}
        sizes={SIZES}
        current={stepId(step)}
        draw={draw}
        onConnect={(outlet, target) => change(connect(definition, outlet, target))}
      />
      {adding && <AddStepDialog outlet={adding} onClose={() => setAdding(undefined)} />}
    </>
  )
}

/** After a click the keyboard stays on the canvas, so that Delete removes the step, and a phone shows no keys. */
function open(path: Path, isByPointer: boolean): void {
  if (!isByPointer) goTo(path)
  else {
    select(placeOf(path))
    requestAnimationFrame(() =>
      document.querySelector('.journey-panel > :first-child')?.scrollIntoView({ block: 'nearest' }),
    )
  }
}

/** The keyboard goes to the step before it. */
export function remove({ definition, change }: Editing, name: string): void {
  const before = allOutlets(definition).find(({ step, target }) => target === name && step !== name)?.step
  change(removeStep(definition, name))
  select({ step: before })
  focusBox(stepId(before))
}

function ProblemCount({ problems }: { problems: readonly Problem[] }): ReactNode {
  return (
    problems.length > 0 && (
      <Badge tone={errorsIn(problems).length > 0 ? 'bad' : 'warn'}>
        {problems.length}
        <span className="unseen"> to put right</span>
      </Badge>
    )
  )
}

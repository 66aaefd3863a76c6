import type { Problem } from '../../model/problem.ts'
import { counted } from '../../runtime/operation-parts.ts'

export function keylessReplace(stream: string): Problem {
  return {
    code: 'replace-keyless',
    cause: `stream "${stream}" is keyless, so there is no telling which of its records a file lacks.`,
    fix: `Leave out replace, or give the stream a key in streams.${stream}.key.`,
  }
}

export function blankFile(place: string | undefined): Problem {
  return {
    code: 'replace-empty',
    place,
    cause: 'the input is empty, as after an export that failed, so nothing was deleted.',
    fix: 'To delete every record, give a header without rows, or [].',
  }
}

export function notReplaced(rejected: number): Problem {
  return {
    code: 'not-replaced',
    cause: `nothing was deleted, because of ${counted(rejected, 'rejected record')}.`,
    fix: 'Correct the input, and give all of it again. A replay deletes nothing.',
  }
}

export function historyDropped(stream: string): Problem {
  return {
    code: 'history-dropped',
    cause: `retention has dropped old messages of "${stream}", so keys that only those named were not deleted.`,
    fix: `Send deletes for such keys, and keep streams.${stream}.retention longer than the time between two replacements.`,
  }
}

export function historyMoved(stream: string): Problem {
  return {
    code: 'history-moved',
    cause: `retention dropped messages of "${stream}" while its keys were read, so no more were deleted.`,
    fix: 'Give the input again.',
  }
}

export function messagesMissing(stream: string): Problem {
  return {
    code: 'not-replaced',
    cause: `nothing was deleted, because some of the records are not in "${stream}": a broker refused or dropped them.`,
    fix: 'See `millrace errors`, and give all of the input again.',
  }
}

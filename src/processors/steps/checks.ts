import { type Filter, fieldsOf } from '../../filter/syntax.ts'
import type { Report } from '../../model/problem.ts'
import type { StreamDefinition } from '../../model/stream.ts'
import { closest } from '../../model/suggest.ts'
import { isWithin, type Named, outersOf, overlap, type Rules } from './rules.ts'

/** Reports steps that contradict each other or the stream, and names that seem to miss their field. */
export function checkFields(
  rules: Rules,
  where: Filter | undefined,
  input: StreamDefinition,
  report: Report,
): void {
  const marks = [input.variation, input.deleted, input.archived].flatMap((path) => path?.join('.') ?? [])
  const declared = [...input.key, ...input.fields.keys(), ...marks]
  for (const named of rules.named) {
    checkPath(named.field, named, report)
    checkEffect(named, rules, input, report)
  }
  for (const named of [...testedBy(where), ...rules.named]) {
    if (!declared.includes(named.field) && !reportNewName(named, rules, report))
      checkSpelling(named, rules, declared, input.name, report)
  }
  checkNewNames(rules, declared, report)
  checkKey(rules, input, report)
  checkMarks(rules, input, report)
}

function testedBy(where: Filter | undefined): Named[] {
  const fields = (where ? fieldsOf(where) : []).map(({ path }) => path.join('.'))
  return [...new Set(fields)].map((field) => ({ step: 'where', field, path: ['where'] }))
}

function checkPath(field: string, { path }: Named, report: Report): void {
  if (!/[*,]|\[\d*\]|^\$\.|\.\d+(\.|$)|^\.|\.\.|\.$/.test(field)) return
  report({
    path,
    code: 'odd-field',
    warning: true,
    cause: `"${field}" is taken as it is spelt, and not as a pattern, a list or a position.`,
    fix: 'Name each field with dots alone: "items.price" is the price of every item.',
  })
}

function checkEffect(named: Named, rules: Rules, input: StreamDefinition, report: Report): void {
  const { step, field, path } = named
  const hider = rules.hidden.find((other) => {
    if (other.step === step || !isWithin(field, other.field)) return false
    if (other.field !== field) return other.step === 'drop' || step === 'rename'
    return other.step === 'drop' || (other.step === 'mask' && step === 'hash')
  })
  const contradiction = { path, code: 'contradicting-steps' }
  if (hider) {
    const cause = `"${step}" names "${field}", but "${hider.step}" names "${hider.field}".`
    report({ ...contradiction, cause, fix: 'Remove one of the two.' })
  } else if (!rules.isPicked(field)) {
    // It may be a field of the keys that messages bring, which `pick` keeps.
    const warning = step === 'drop' || (input.key.length === 0 && !input.keyless)
    const cause = `"${step}" names "${field}", which "pick" leaves out.`
    report({ ...contradiction, warning, cause, fix: 'Add it to "pick", or remove it here.' })
  }
}

/** Says whether the field is named as it leaves, and not as it arrives. */
function reportNewName({ step, field, path }: Named, { renames }: Rules, report: Report): boolean {
  if (step === 'rename' || [...renames.keys()].some((from) => isWithin(field, from))) return false
  const [from, to] = [...renames].find(([, to]) => isWithin(field, to)) ?? []
  if (from === undefined || to === undefined) return false
  report({
    path,
    code: 'renamed-field',
    // A field of that name may arrive too, and be tested or make way.
    warning: step === 'where' || step === 'drop',
    cause: `"${to}" is the new name of "${from}", but every step names fields as they arrive.`,
    fix: `Write "${from}${field.slice(to.length)}".`,
  })
  return true
}

/** The catalog need not list every field, so one that it lacks is suspect only if it is nearly one that the step leaves alone. */
function checkSpelling(named: Named, rules: Rules, declared: string[], stream: string, report: Report): void {
  const { step, field, path } = named
  if (declared.some((known) => overlap(field, known))) return
  const taken = rules.named.filter((other) => other.step === step).map((other) => other.field)
  const untaken = declared.filter((known) => !taken.includes(known))
  for (const name of [field, ...outersOf(field).slice(0, 1)]) {
    const near = closest(name, untaken)
    if (near === undefined) continue
    const cause = `the catalog of "${stream}" has no field "${name}".`
    report({ path, code: 'unknown-field', warning: true, cause, fix: `Did you mean "${near}"?` })
    return
  }
}

function checkNewNames(rules: Rules, declared: readonly string[], report: Report): void {
  const firsts = new Map<string, string>()
  for (const [from, to] of rules.renames) {
    const finding = { path: ['rename', from], code: 'contested-field' }
    const first = firsts.get(to)
    firsts.set(to, first ?? from)
    const stays = rules.renamed(to) === to && rules.isPicked(to) && rules.hiderOf(to)?.step !== 'drop'
    if (first !== undefined) {
      const cause = `both "${first}" and "${from}" are renamed to "${to}".`
      report({ ...finding, cause, fix: 'Give one of them another name.' })
    } else if (declared.includes(to) && stays && !isWithin(from, to)) {
      const cause = `"${from}" would replace the field "${to}".`
      report({ ...finding, cause, fix: `Choose another name, or drop or rename "${to}".` })
    }
  }
}

function checkKey(rules: Rules, { key, name }: StreamDefinition, report: Report): void {
  for (const field of key) {
    const spoiler = rules.spoilerOf(field, true)
    if (spoiler && spoiler.step !== 'rename') {
      const cause = `"${field}" is in the key of "${name}", so to ${spoiler.step} "${spoiler.field}" would merge records.`
      report({ path: spoiler.path, code: 'key-field', cause, fix: 'Use "hash", which keeps keys apart.' })
    }
    for (const [from, to] of rules.renames) {
      const output = rules.renamed(field)
      const moves = from === field ? to.includes('.') : isWithin(from, field) !== isWithin(to, output)
      if (!moves || to === field) continue
      const cause = `"${field}" is in the key of "${name}", so it must stay whole, at the top of the record.`
      report({ path: ['rename', from], code: 'key-field', cause, fix: 'Choose another name.' })
    }
  }
}

function checkMarks(rules: Rules, input: StreamDefinition, report: Report): void {
  const harms = { variation: 'tell older versions from newer', deleted: 'tell which records are deleted' }
  for (const mark of ['variation', 'deleted'] as const) {
    const field = input[mark]?.join('.')
    const spoiler = field === undefined ? undefined : rules.spoilerOf(field, false)
    if (!spoiler) continue
    report({
      path: spoiler.path,
      code: 'needed-field',
      cause: `"${field}" is the "${mark}" of "${input.name}", without which readers cannot ${harms[mark]}.`,
      fix: `Leave "${field}" as it is, or only rename it.`,
    })
  }
}

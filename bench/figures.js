/** @import { Usage } from './tools/command.js' */

/**
 * @typedef {object} Figure
 * @property {string} name
 * @property {number} value
 * @property {string} unit
 * @property {{ atLeast: number } | { under: number }} [target]
 * @property {string} [group] A heading, which it shares with its neighbours.
 * @property {number[]} [spread] The lowest and the highest of its repeats.
 */

const MEMORY_TARGET_MB = 1000

/**
 * @param {string} name
 * @param {number} value
 * @param {string} unit
 * @param {Figure['target']} [target]
 * @returns {Figure}
 */
export function figure(name, value, unit, target) {
  return { name, value, unit, target }
}

/**
 * @param {readonly Figure[]} figures
 * @returns {number}
 */
export function rateIn(figures) {
  return valuesOf(figures).rate
}

/**
 * @param {readonly Figure[]} figures
 * @returns {Record<string, number>} By their names.
 */
export function valuesOf(figures) {
  return Object.fromEntries(figures.map(({ name, value }) => [name, value]))
}

/**
 * What a phase cost, given its processes, which ran one after the other.
 * @param {readonly Usage[]} usages
 * @param {number} diskBytes
 */
export function costFigures(usages, diskBytes) {
  const peakBytes = Math.max(...usages.map((usage) => usage.peakBytes))
  const cpuSeconds = usages.reduce((sum, usage) => sum + usage.cpuSeconds, 0)
  return [
    figure('peak memory', peakBytes / 1e6, 'MB', { under: MEMORY_TARGET_MB }),
    figure('CPU', cpuSeconds, 's'),
    figure('disk', diskBytes / 1e6, 'MB'),
  ]
}

/**
 * @param {Figure} figure
 * @returns {boolean | undefined} Nothing if it has no target.
 */
export function meetsTarget({ value, target }) {
  return target && ('atLeast' in target ? value >= target.atLeast : value < target.under)
}

/** @param {readonly Figure[]} figures */
export function figureLines(figures) {
  return figures.flatMap((figure, at) => [
    ...(figure.group && figure.group !== figures[at - 1]?.group ? [` ${figure.group}`] : []),
    figureLine(figure),
  ])
}

/** @param {Figure} figure */
function figureLine(figure) {
  const { name, value, unit, target, spread } = figure
  const measured = `  ${name.padEnd(26)}${rounded(value).padStart(10)} ${unit}`
  if (spread) return `${measured.padEnd(50)}${spread.map(rounded).join(' to ')}`
  if (!target) return measured.trimEnd()
  const bound = 'atLeast' in target ? `at least ${rounded(target.atLeast)}` : `under ${rounded(target.under)}`
  return `${measured.padEnd(50)}${bound.padEnd(18)}${meetsTarget(figure) ? 'met' : 'MISSED'}`
}

/** @param {number} value */
function rounded(value) {
  return value.toLocaleString(
    'en-US',
    value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  )
}

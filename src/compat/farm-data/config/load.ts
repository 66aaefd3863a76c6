import { dirname, join } from 'node:path'
import { isObject, type JsonObject, parseJson, stringifyJson } from '../../../model/json.ts'
import { type Finding, MillraceError } from '../../../model/problem.ts'
import { drawBlueprint } from '../../../project/blueprint.ts'
import { DATA_FOLDER, readText } from '../../../project/files.ts'
import { JsonFile } from '../../../project/json-file.ts'
import { type LoadedFile, partAtIssue, warningsOrThrow } from '../../../project/load.ts'
import { findConfigFile } from './locate.ts'
import { unusedFindings } from './no-effect.ts'
import { type Entry, Reading } from './reading.ts'
import { Secrets } from './secrets.ts'
import { Section } from './section.ts'
import { CREDENTIALS_FIX } from './server.ts'
import { inFarmDataTerms } from './terms.ts'
import { type TranslateOptions, translate } from './translate.ts'
import { logLevel, variableWarnings } from './variables.ts'

/** Reads and checks a Farm Data file, given that or its folder. Throws all its problems at once. */
export async function loadFarmData(path: string, options: TranslateOptions = {}): Promise<LoadedFile> {
  const { file, warnings: fileWarnings } = findConfigFile(path)
  const json = new JsonFile(readText(file), file)
  if (!isObject(json.value)) {
    const [cause, fix] = ['the file is not a JSON object.', 'Check that it is the right file.']
    throw new MillraceError('project', { code: 'bad-project', place: json.placeOf([], 'value'), cause, fix })
  }
  const reading = new Reading(new Secrets(file))
  const hasFailed = (): boolean => reading.findings.some(({ warning }) => !warning)
  const translation = translate(Section.of(reading, [], json.value), options)
  // The other sections are checked by now, and after an error would only repeat it.
  const settings = parseJson(stringifyJson(hasFailed() ? { views: translation.views } : translation))
  const blueprint = await drawBlueprint(settings as JsonObject, [], (found) => reading.report(inFile(found)))
  const entries = options.storeOnly ? reading.entries.filter(isOfStore) : reading.entries
  const unused = unusedFindings(entries, hasFailed())
  const warnings = warningsOrThrow([...reading.findings, ...unused], (finding) =>
    json.placeOf(finding.path, partAtIssue(finding)),
  )
  return {
    blueprint,
    warnings: [...fileWarnings, ...warnings, ...variableWarnings()],
    file,
    dataFolder: join(dirname(file), DATA_FOLDER),
    logLevel: logLevel(),
    credentialsFix: CREDENTIALS_FIX,
    reword: (problem) => inFarmDataTerms(problem, file),
  }
}

/** Of the connections, only those that were opened have entries of their own. */
function isOfStore({ path }: Entry): boolean {
  return path.length > 2 && (path[0] === 'connections' || path[1] === 'persistence')
}

/** Restates a finding about the view in the terms of the file. */
function inFile(finding: Finding): Finding {
  const [section, view, ...within] = finding.path
  const path = section === 'views' ? ['processor', ...within] : []
  const cause = finding.cause.replaceAll(`views.${view}.`, 'processor.')
  // Farm Data's schema lets the graph, its nodes and its edges have further keys.
  if (finding.code !== 'unknown-key' || within[3] === 'filter') return { ...finding, path, cause }
  return { ...finding, path, code: 'no-effect', cause: `${cause} It has no effect.`, warning: true }
}

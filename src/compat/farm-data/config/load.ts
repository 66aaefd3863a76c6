import type { Finding } from '../../../model/problem.ts'
import type { LoadedFile } from '../../../project/load.ts'
import type { ConfigFile, LoadOptions } from '../../mia/config/config-file.ts'
import type { Entry } from '../../mia/config/reading.ts'
import { translate } from './translate.ts'

export function loadFarmData(file: ConfigFile, options: LoadOptions): Promise<LoadedFile> {
  const translation = translate(file.root, options)
  // The other sections are checked by now, and after an error would only repeat it.
  const settings = file.hasFailed ? { views: translation.views } : translation
  return file.load({ settings, inFile, matters: options.storeOnly ? isOfStore : undefined })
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

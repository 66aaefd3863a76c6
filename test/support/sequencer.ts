import { BaseSequencer, type TestSpecification } from 'vitest/node'

/** Each takes over a minute. */
const SLOWEST = /\/test\/(package|crash|cluster-commands|cluster-faults)\.[^/]+$/

/**
 * Starts long files first, so that short ones keep every core busy to the end. Without the times of an earlier
 * run, as in CI, vitest goes by the names of projects and the sizes of files.
 */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => rankOf(a) - rankOf(b))
  }
}

function rankOf({ moduleId, project }: TestSpecification): number {
  if (SLOWEST.test(moduleId)) return 0
  return project.name.endsWith('end-to-end') ? 1 : 2
}

import { BaseSequencer, type TestSpecification } from 'vitest/node'

/** The longest kinds first. An oracle or a contract is a few lines that run many cases. */
const LONG = [
  /\/test\/(faults\/|(package|crash|cluster-commands|cluster-faults)\.)/,
  /\/(test|bench)\/|\/[^/]*(oracle|contract)[^/]*$/,
]

/**
 * Starts long files first, so that short ones keep every core busy to the end. Without the times of an earlier
 * run, as in CI, vitest goes by the sizes of files.
 */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rankOf = ({ moduleId }: TestSpecification): number => {
      const path = moduleId.slice(this.ctx.config.root.length)
      const rank = LONG.findIndex((kind) => kind.test(path))
      return rank < 0 ? LONG.length : rank
    }
    return (await super.sort(files)).sort((a, b) => rankOf(a) - rankOf(b))
  }
}

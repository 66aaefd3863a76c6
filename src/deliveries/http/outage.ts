import { MillraceError } from '../../model/problem.ts'
import { Outage } from '../destination.ts'

/** Connections know nothing of deliveries. Whatever they explain, such as a refused login, is waited out. */
export function throwAsOutage(error: unknown): never {
  const problem = error instanceof MillraceError && !(error instanceof Outage) && error.problems[0]
  throw problem ? new Outage('Connectivity', problem.cause, problem.fix) : error
}

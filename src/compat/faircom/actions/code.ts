import { z } from 'zod'
import type { JsonObject } from '../../../model/json.ts'
import type { PackageSpec, PackageSummary } from '../../../tables/steps/packages.ts'
import { action } from '../action.ts'
import { choice, json, list, listed, listingFields, PLACE, placeFields } from '../params.ts'

const STATUSES = ['developing', 'testing', 'active', 'deprecated', 'inactive', 'deleted'] as const
const INACTIVE: readonly unknown[] = ['inactive', 'deleted']
const KIND = { codeLanguage: 'javascript', codeType: 'integrationTableTransform' } as const
const DEFAULTS = { codeStatus: 'active', description: '', comment: '', metadata: {} }

const codeFormat = choice(['utf8'], { utf8: ['utf-8'] }).optional()

const packageFields = {
  ...placeFields,
  codeName: z.string(),
  codeLanguage: choice([KIND.codeLanguage]).optional(),
  codeType: choice([KIND.codeType], { [KIND.codeType]: ['transform'] }).optional(),
  codeStatus: choice(STATUSES).optional(),
  codeFormat,
  description: z.string().optional(),
  comment: z.string().optional(),
  metadata: json.optional(),
}

const createCodePackage = action({ ...packageFields, code: z.string() }, async (params, { engine }) =>
  describePackage(await engine.packages.create(specOf(params, params.code, {}))),
)

const alterCodePackage = action(
  { ...packageFields, code: z.string().optional() },
  async (params, { engine }) => {
    const { code, details } = engine.packages.get(params.codeName)
    return describePackage(await engine.packages.replace(specOf(params, params.code ?? code, details)))
  },
)

const listCodePackages = action(
  {
    ...placeFields,
    ...listingFields,
    codeTypeFilter: list(z.string()).default([]),
    statusFilter: list(choice(STATUSES)).default([]),
    includeDeactivatedCode: z.boolean().default(false),
  },
  (params, { engine }) => {
    const { codeTypeFilter, statusFilter, includeDeactivatedCode } = params
    if (codeTypeFilter.length > 0 && !codeTypeFilter.includes(KIND.codeType)) return { data: [] }
    const isWanted = ({ details, isActive }: PackageSummary): boolean =>
      statusFilter.length > 0
        ? statusFilter.some((status) => status === (details.codeStatus ?? DEFAULTS.codeStatus))
        : isActive || includeDeactivatedCode
    return {
      data: listed(engine.packages.list().filter(isWanted), ({ name }) => name, params).map(describePackage),
    }
  },
)

const describeCodePackages = action(
  { ...placeFields, codeNames: list(z.string()), codeFormat },
  ({ codeNames }, { engine }) => {
    const packages = [...new Set(codeNames)].map((name) => engine.packages.get(name))
    return {
      data: packages.map((each) => ({ ...describePackage(each), codeFormat: 'utf8', code: each.code })),
    }
  },
)

export const codeActions = { createCodePackage, alterCodePackage, listCodePackages, describeCodePackages }

function specOf(
  params: z.output<z.ZodObject<typeof packageFields>>,
  code: string,
  earlier: JsonObject,
): PackageSpec {
  const given = Object.entries(params).filter(([key]) => key in DEFAULTS)
  const details = { ...earlier, ...Object.fromEntries(given) }
  return { name: params.codeName, code, details, isActive: !INACTIVE.includes(details.codeStatus) }
}

function describePackage({ name, version, details, createTs, updateTs }: PackageSummary): object {
  const times = { createdOn: createTs, updatedOn: updateTs }
  return { ...PLACE, codeName: name, codeVersion: version, ...KIND, ...DEFAULTS, ...details, ...times }
}

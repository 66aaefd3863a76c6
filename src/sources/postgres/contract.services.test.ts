import { captureContract } from '../capture/testing/contract.ts'
import { openSite } from './testing/site.ts'

captureContract(openSite)

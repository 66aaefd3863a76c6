/** A step cannot take a message. The reason quotes none of its values. */
export class StepFailure extends Error {}

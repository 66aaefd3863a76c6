/** For a new data folder and its data, less the umask. The group may be that of a container's volume. */
export const NOT_FOR_OTHERS = { file: 0o660, folder: 0o770 }

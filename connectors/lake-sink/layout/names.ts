/** The most that ext4 and HDFS take in one name. */
const MAX_NAME_BYTES = 255;
/** Leaves room for the topic's folder and the file's name in S3's 1,024 bytes. */
const MAX_FOLDER_BYTES = 600;

function escaped(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
}

/** A legal topic name is kept. Anything else is escaped, so it stays one name. */
export function asFileName(topic: string): string {
  return topic === '' ? '%' : topic.replace(/^\.\.?$|[^\w.-]+/g, escaped);
}

/** Escapes the characters that Hive does, which Spark, Trino and DuckDB read back, and half of a surrogate pair. */
export function asFolderValue(text: string): string {
  return text.replace(/[\p{Cc}\p{Cs}"#%'*/:=?\\{[\]^]+/gu, escaped);
}

/** Readers skip a folder that starts with `_` or a dot, and `..` is not a name at all. */
export function asVisible(name: string): string {
  return name === '' ? '%' : name.replace(/^[_.]/, escaped);
}

/** Why a relative path could not be a folder of data files in every store. */
export function folderProblem(folder: string): string | undefined {
  const names = folder.split('/');
  if (names.some((name) => /^\.{0,2}$|[\\\0]/.test(name)))
    return `"${folder}" must be a folder inside the topic's, with no empty name, "..", backslash or NUL.`;
  if (names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES))
    return `the name of a folder in "${folder.slice(0, 60)}…" is over ${MAX_NAME_BYTES} bytes long.`;
  if (Buffer.byteLength(folder) > MAX_FOLDER_BYTES)
    return `the path "${folder.slice(0, 60)}…" is over ${MAX_FOLDER_BYTES} bytes long.`;
  return undefined;
}

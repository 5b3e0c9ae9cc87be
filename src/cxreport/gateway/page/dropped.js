// The files in a drop, which may hold folders.

const NOT_IMAGES = /^(\..*|DICOMDIR|Thumbs\.db|desktop\.ini)$/i;

/** Stops one past `most`, so that a whole archive dropped by mistake is refused at once. */
export async function filesIn(transfer, most) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry());
  if (!entries.some((entry) => entry?.isDirectory)) return [...transfer.files];
  const files = [];
  for await (const file of walk(entries.filter(Boolean))) {
    if (files.push(file) > most) break;
  }
  return files.sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }));
}

async function* walk(entries) {
  for (const entry of entries.filter(({ name }) => !NOT_IMAGES.test(name))) {
    if (entry.isFile) {
      yield new Promise((resolve, reject) => entry.file(resolve, reject));
      continue;
    }
    const reader = entry.createReader();
    const next = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    for (let some = await next(); some.length; some = await next()) yield* walk(some);
  }
}

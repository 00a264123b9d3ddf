// Takes some entries out of a zip as they are, without reading the rest of it.
// The numbers are places in the records of PKWARE's APPNOTE, section 4.3.

const END_SIGNATURE = 0x06054b50;
const END_BYTES = 22;
const LONGEST_COMMENT = 0xffff;
const ZIP64_LOCATOR_SIGNATURE = 0x07064b50;
const ZIP64_LOCATOR_BYTES = 20;
const IN_ZIP64_FIELD = 0xffffffff;
// The service previews no longer list of names.
const LONGEST_DIRECTORY_BYTES = 250_000;

/**
 * A zip of the entries that `isWanted(name)`, or null if it would be empty. It also lists the
 * others, without their bytes, unless they are very many. Throws if `file` is no zip.
 */
export async function zipOfEntries(file, isWanted) {
  const directory = await findDirectory(file);
  const entries = listEntries(await read(file, directory.start, directory.end));
  entries.sort((one, next) => one.offset - next.offset);
  const [bodies, records] = [[], []];
  let size = 0;
  for (const [index, { name, offset, record, moveTo }] of entries.entries()) {
    if (!isWanted(name)) continue;
    bodies.push(file.slice(offset, entries[index + 1]?.offset ?? directory.start));
    records.push(record);
    moveTo(size);
    size += bodies.at(-1).size;
  }
  if (directory.end - directory.start <= LONGEST_DIRECTORY_BYTES) {
    for (const { record, moveTo } of entries.filter(({ name }) => !isWanted(name))) {
      records.push(record);
      moveTo(size);
    }
  }
  if (!records.length) return null;
  return new File([...bodies, ...records, endRecord(records, size)], file.name);
}

async function read(file, start, end) {
  return new DataView(await file.slice(start, end).arrayBuffer());
}

async function findDirectory(file) {
  const tail = await read(file, -(ZIP64_LOCATOR_BYTES + END_BYTES + LONGEST_COMMENT));
  let at = tail.byteLength - END_BYTES;
  while (tail.getUint32(at, true) !== END_SIGNATURE) at -= 1;
  let [size, start] = [12, 16].map((place) => tail.getUint32(at + place, true));
  const locator = at - ZIP64_LOCATOR_BYTES;
  if (locator >= 0 && tail.getUint32(locator, true) === ZIP64_LOCATOR_SIGNATURE) {
    const end64 = await read(file, Number(tail.getBigUint64(locator + 8, true)));
    [size, start] = [40, 48].map((place) => Number(end64.getBigUint64(place, true)));
  }
  return { start, end: start + size };
}

function listEntries(directory) {
  const entries = [];
  const decoder = new TextDecoder();
  for (let at = 0; at < directory.byteLength; at += entries.at(-1).record.byteLength) {
    const [name, extra, comment] = [28, 30, 32].map((to) => directory.getUint16(at + to, true));
    const record = new DataView(directory.buffer, at, 46 + name + extra + comment);
    entries.push({
      name: decoder.decode(new DataView(directory.buffer, at + 46, name)),
      record,
      ...offsetField(record, 46 + name),
    });
  }
  return entries;
}

/** Where an entry starts in the zip, and a way to change that. */
function offsetField(record, extraStart) {
  const offset = record.getUint32(42, true);
  if (offset !== IN_ZIP64_FIELD) return { offset, moveTo: (to) => record.setUint32(42, to, true) };
  let at = extraStart;
  while (record.getUint16(at, true) !== 1) at += 4 + record.getUint16(at + 2, true);
  const sizesBefore = [20, 24].filter((place) => record.getUint32(place, true) === IN_ZIP64_FIELD);
  at += 4 + 8 * sizesBefore.length;
  return {
    offset: Number(record.getBigUint64(at, true)),
    moveTo: (to) => record.setBigUint64(at, BigInt(to), true),
  };
}

function endRecord(records, directoryStart) {
  const end = new DataView(new ArrayBuffer(END_BYTES));
  end.setUint32(0, END_SIGNATURE, true);
  for (const place of [8, 10]) end.setUint16(place, records.length, true);
  end.setUint32(12, new Blob(records).size, true);
  end.setUint32(16, directoryStart, true);
  return end;
}

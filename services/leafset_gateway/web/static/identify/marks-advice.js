// When marks are worth suggesting, and what they cost.

const LONG_SET = 4;

export const MARKS_COST =
  "This model was not checked on marked photos, so an answer from them alone stays a best guess.";

export function needsMarks(leaf) {
  return leaf.error?.code === "marks_needed";
}

/** Marks are for leaves, so an image that is tagged as something else takes none. */
export function showsALeaf({ organ }) {
  return !organ || organ === "leaf" || organ === "sheet";
}

/** A photo with no marks, of a plant whose set is long. */
export function marksMayHelp(leaf, { result }) {
  return (
    isPhoto(leaf) && showsALeaf(leaf) && !leaf.marks && result?.confidence_set.length >= LONG_SET
  );
}

export function marksCostTheLevel(leaf, { calibration }) {
  return isPhoto(leaf) && calibration.highest_level !== null && !calibration.marked_photos;
}

function isPhoto(leaf) {
  return leaf.background === "cluttered";
}

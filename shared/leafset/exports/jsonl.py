"""JSON Lines: one plant to a line, with everything that is known of it."""

import json
from collections.abc import Iterable, Iterator

from leafset.outcome import PlantOutcome

# JSON allows these in a string, but some readers of lines break at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def jsonl_chunks(outcomes: Iterable[PlantOutcome]) -> Iterator[bytes]:
    for outcome in outcomes:
        line = json.dumps(outcome.to_dict(), ensure_ascii=False).translate(_LINE_BREAKS)
        yield f"{line}\n".encode()

"""A checklist as it is stored. Most of a very long one stays compressed, to spare memory."""

import gzip
import io
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from leafset.errors import OptionError
from leafset.files.limits import MB
from leafset.names.checklist import MOST_NAMES, Checklist

MOST_UNPACKED_NAMES = 100_000
SHOWN_SPECIES = 1000

_MOST_PACKED_MEGABYTES = 30


@dataclass(frozen=True)
class PackedChecklist(Checklist):
    rest: bytes = field(default=b"", repr=False)
    """The taxa that `names` lacks, in gzip: a line for each, with its synonyms after tabs."""

    def further_taxa(self) -> Iterator[list[str]]:
        with gzip.open(io.BytesIO(self.rest), "rt", encoding="utf-8", newline="\n") as lines:
            yield from (line[:-1].split("\t") for line in lines)

    def unpacked(self) -> Checklist:
        names, synonyms = list(self.names), dict(self.synonyms)
        for accepted, *others in self.further_taxa():
            names += (accepted, *others)
            synonyms.update(dict.fromkeys(others, accepted))
        return Checklist(self.name, tuple(names), self.details, synonyms, self.left_out)


def packed(checklist: Checklist) -> PackedChecklist:
    """Raises OptionError."""
    if isinstance(checklist, PackedChecklist):
        return checklist
    if len(checklist.names) <= MOST_UNPACKED_NAMES:
        return PackedChecklist(**vars(checklist))
    accepted, others = checklist.accepted_names, defaultdict(list)
    for synonym, name in checklist.synonyms.items():
        others[name].append(synonym)
    with gzip.open(rest := io.BytesIO(), "wt", 6, "utf-8", newline="\n") as lines:
        for name in accepted[SHOWN_SPECIES:]:
            lines.write("\t".join([name, *others.get(name, ())]) + "\n")
    shown = accepted[:SHOWN_SPECIES]
    synonyms = {synonym: name for name in shown for synonym in others.get(name, ())}
    if rest.tell() > _MOST_PACKED_MEGABYTES * MB or len(synonyms) > MOST_UNPACKED_NAMES:
        raise OptionError(
            "invalid_checklist",
            "the checklist's names take more room than the world's flora; send those of plants",
        )
    details = checklist.details if len(accepted) <= MOST_NAMES else ()
    return PackedChecklist(
        checklist.name, (*shown, *synonyms), details, synonyms, checklist.left_out, rest.getvalue()
    )

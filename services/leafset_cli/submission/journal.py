"""What a submission needs in order to resume. Which parts have arrived, the service knows."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from leafset.serialising import from_json, to_json
from leafset.system import cache_directory, write_whole
from leafset_cli.submission.parts import Part, known_problem


@dataclass(frozen=True)
class Journal:
    fingerprint: str
    model_id: str
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    finished: bool = False

    @classmethod
    def load(cls, path: Path) -> "Journal | None":
        try:
            return from_json(cls, json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def save(self, path: Path) -> None:
        write_whole(path, json.dumps(to_json(self)).encode())

    def label(self, part: Part) -> str:
        return f"submit-{self.token}-{part.number}"


def journal_path(url: str, inputs: Iterable[Path | None]) -> Path:
    """Outside the collection, which may be read-only and must not change."""
    subject = ascii([url, *(str(path.resolve()) for path in inputs if path)])
    return (
        cache_directory() / "submissions" / f"{hashlib.sha256(subject.encode()).hexdigest()}.json"
    )


def fingerprint(parts: Sequence[Part], options: object) -> str:
    """Covers all that decides a part's content. A file counts by its name and size."""
    digest = hashlib.sha256(ascii(options).encode())
    for part in parts:
        for plant in part.plants:
            leaves = [
                (
                    leaf.entry,
                    leaf.size,
                    leaf.marks,
                    leaf.manifest_row.cells,
                    not known_problem(leaf),
                )
                for leaf in plant.leaves
            ]
            digest.update(ascii((part.number, plant.plant_id, plant.species, leaves)).encode())
    return digest.hexdigest()

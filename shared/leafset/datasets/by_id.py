"""Pairs a manifest's rows with the files whose names hold their ids as whole tokens."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from leafset.datasets.collection import Leaf
from leafset.datasets.manifests.manifest import Manifest
from leafset.errors import ImageError
from leafset.files.entries import Files, folded

_Tokens = tuple[str, ...]

_TOKEN = re.compile(r"[^\W_]+")
_COPY_NUMBER = re.compile(r"(?<=\S)\s*\(\d{1,3}\)$|(?<= copy) \d{1,2}$")
_YEAR, _DAY, _TIME = r"(19|20)\d\d", r"[0-3]?\d", r"[0-2]?\d[-._:h][0-5]\d([-._:m][0-5]\d)?"
_MONTH = r"(0?[1-9]|1[0-2])"
_MONTH_NAME = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)"
)
_DATE = (
    rf"({_YEAR}[-._][01]\d[-._][0-3]\d|{_YEAR}[-.]{_MONTH}[-.]{_DAY}|{_YEAR} [01]\d [0-3]\d"
    rf"|{_DAY}[-.]{_DAY}[-.]{_YEAR}|[0-3]\d[_ ][0-3]\d[_ ]{_YEAR}|[0-3]\d[-.][0-3]\d[-.]\d\d"
    rf"|({_DAY}[-_. ]{_MONTH_NAME}|{_MONTH_NAME}[-_. ]{_DAY}),?[-_. ]{_YEAR})"
)
_MOMENT = (
    rf"({_DATE}([-_ t,]+|\s+at\s+)({_TIME}|[0-2]\d [0-5]\d [0-5]\d)"
    rf"|{_YEAR}[01]\d[0-3]\d[-_ ]\d{{6,9}}"
    r"|(img|dsc[a-z]?|pxl|dji|sam|mg|cimg|pict)[-_]\d{4,8}([-_]\d{6,9})?)"
)
# What cameras and phones write in a name: a date, perhaps with a time, or a counter.
_CAMERA_WORDS = re.compile(rf"(?<![^\W_])({_MOMENT}|{_DATE})(?![^\W_])")
# A second shot in the same second, or an edited copy.
_SHOT_NUMBER = re.compile(rf"(?<![^\W_])({_MOMENT})(-edit)?([-_]| #)\d$")
_DATED_FOLDER = re.compile(rf"(.*/)?{_YEAR}/[01]\d/[0-3]\d")
_MOST_TOKENS = 64


def pair_by_id(manifest: Manifest, files: Files, images: Sequence[str]) -> Iterator[Leaf]:
    """`MPU-12_b.jpg` and `MPU-12/b.jpg` belong to `MPU-12`, and `MPU-123.jpg` does not."""
    entries: dict[str, list[str]] = {}
    ambiguous: list[Leaf] = []
    for entry, plants in _owners(manifest, images).items():
        owners = sorted(plants)
        if len(owners) == 1:
            entries.setdefault(owners[0], []).append(entry)
        elif owners:
            reason = f"its name holds the ids {owners[0]} and {owners[1]}; start it with its own"
            problem = ImageError("ambiguous_file", reason)
            ambiguous.append(Leaf(files.shown(entry), files, entry, problem=problem))

    first_rows: dict[str | None, int | None] = {}
    details = manifest.details
    for row, seen, organ in zip(manifest.rows, details.observations, details.organs, strict=True):
        plant_id = next(iter(row.ids), None)
        place = f"{manifest.name}, row {row.number}"
        leaf = Leaf(
            place, files, None, plant_id, row.label, manifest_row=row, observation=seen, organ=organ
        )
        try:
            row.check_width()
            if plant_id is None:
                raise ImageError("missing_file", "the row has no id to match to a file name")
            if (first := first_rows.setdefault(plant_id, row.number)) != row.number:
                raise ImageError("invalid_row", f"it repeats the id {plant_id} of row {first}")
            if plant_id not in entries:
                raise ImageError("missing_file", f"no file in {files.name} is named for {plant_id}")
            marks = row.marks()
            if marks and len(entries[plant_id]) > 1:
                raise ImageError("invalid_marks", "its marks could be for any of several images")
        except ImageError as error:
            yield replace(leaf, problem=ImageError(error.code, error.message))
        else:
            for entry in entries[plant_id]:
                yield replace(leaf, path=files.shown(entry), entry=entry, marks=marks)
    yield from ambiguous


def _owners(manifest: Manifest, images: Sequence[str]) -> dict[str, set[str]]:
    """The plants that each image may belong to."""
    ids = [(value, own[0]) for own in (row.ids for row in manifest.rows) for value in own]
    exact, listed = IdIndex(ids), _listed_media(manifest)
    owners = {
        entry: listed.get(posixpath.basename(folded(entry))) or exact.owners(entry)
        for entry in images
    }
    # Databases pad numbers with zeros that file names lack. But 007 and 7 may be two plants,
    # so zeros are ignored only between a file and a plant that nothing else fits.
    if strays := [entry for entry in images if not owners[entry]]:
        served = {plant for plants in owners.values() for plant in plants}
        padded = IdIndex((pair for pair in ids if pair[1] not in served), ignore_zeros=True)
        owners |= {entry: padded.owners(entry) for entry in strays}
    return owners


def _listed_media(manifest: Manifest) -> dict[str, set[str]]:
    """The file names that end the media addresses of just one plant."""
    plants: dict[str, set[str]] = {}
    for row, address in manifest.media:
        name = posixpath.basename(unquote(address.partition("?")[0]).replace("\\", "/"))
        plants.setdefault(folded(name), set()).update(row.ids[:1])
    return {name: owners for name, owners in plants.items() if len(owners) == 1}


class IdIndex:
    """Finds the ids that a file's name holds as whole tokens."""

    def __init__(self, ids: Iterable[tuple[str, str]], *, ignore_zeros: bool = False) -> None:
        """`ids` are pairs of an id and the plant that it stands for."""
        self._ignore_zeros = ignore_zeros
        self._plants: dict[_Tokens, set[str]] = {}
        for value, plant in ids:
            plants = self._plants.setdefault(self._tokens(folded(value)), set())
            if len(plants) < 2:  # Two are enough to show that a file is ambiguous.
                plants.add(plant)
        self._longest = max(map(len, self._plants), default=0)

    def owners(self, entry: str) -> set[str]:
        """A folder named by an id wins, then an id that starts the name: `7_1.jpg` is 7's."""
        folder, name = posixpath.split(folded(entry))
        stem = posixpath.splitext(name)[0]
        folder = "" if _DATED_FOLDER.fullmatch(folder) else posixpath.basename(folder)
        for whole in (folder, stem):
            if (tokens := self._tokens(whole)) and tokens in self._plants:
                return self._plants[tokens]
        stem = _SHOT_NUMBER.sub(r"\1", _COPY_NUMBER.sub("", stem[:1000]))
        tokens = self._tokens(stem)[:_MOST_TOKENS]
        cuts = _cuts(stem)
        owners: set[str] = set()
        start, after_other_number = 0, False
        while start < len(tokens):
            ends = (
                range(min(len(tokens), start + self._longest), start, -1) if start in cuts else ()
            )
            end = next(
                (end for end in ends if end in cuts and tokens[start:end] in self._plants), 0
            )
            # In `XYZ-99_2.jpg`, 2 counts the leaves of a plant that is not listed.
            counts_leaves = after_other_number and re.fullmatch(
                r"\d\d?", " ".join(tokens[start:end])
            )
            if end and not counts_leaves:
                owners |= self._plants[tokens[start:end]]
                if start == 0:
                    break
            elif start in cuts and start + 1 in cuts:
                after_other_number |= any(map(str.isdigit, tokens[start]))
            start = end or start + 1
        return owners

    def _tokens(self, text: str) -> _Tokens:
        return tuple(
            _TOKEN.findall(re.sub(r"(?<!\d)0+(?=\d)", "", text) if self._ignore_zeros else text)
        )


def _cuts(stem: str) -> set[int]:
    """The tokens before which an id may start or end: none inside a date or a camera's counter."""
    starts = [token.start() for token in _TOKEN.finditer(stem)]
    inside = {
        at for found in _CAMERA_WORDS.finditer(stem) for at in range(found.start() + 1, found.end())
    }
    return {number for number, at in enumerate([*starts, len(stem)]) if at not in inside}

"""One row of a manifest, read as fields."""

import re
import unicodedata
from dataclasses import dataclass

from leafset.datasets.manifests.columns import NO_LAYOUT, Layout
from leafset.datasets.manifests.headers import MARK_FIELDS
from leafset.errors import ImageError, OptionError
from leafset.names.as_typed import split_cultivar
from leafset.observations.marks import Marks

# How R, pandas, databases and Excel write an empty cell.
_BLANKS = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "-", "?"}
# Ids that many plants share: "without a number", and a long number that Excel has rounded.
_NO_ID = re.compile(
    r"[(\[<]?((.* )?s[./] ?n(um|[orº°])?\.?|sn|o\. ?nr\.?|(sine?|sem|sans|ohne) n[uú]m\w*\.?"
    r"|(no|without) (number|no\.?|#|id|barcode|accession|tag|label|data)( yet)?"
    r"|(un|not? (yet )?)(known|numbered|assigned|accessioned|catalogu?ed|registered|recorded"
    r"|tagged|labell?ed|available|given|defined)|unk\.?|none|nil|null|blank|empty|missing|pending"
    r"|t\.?b\.?[acd]\.?|n[./]? ?[adk]\.?|xx+|[-–—?.*#]+)[)\]>]?"
    r"|#(value!|ref!|num!|name\?|div/0!)|\d([.,]\d+)?E\+\d+|\d[.,]\d+E\d\d",
    re.IGNORECASE,
)
_WHOLE_NAME = re.compile(r"([×x] ?)?[A-Z][\w-]+[ _]([×x] ?|cf\.? |aff\.? )?[a-z-]{2,}(\s|$)")
_RANK_WORDS = {
    **dict.fromkeys(("subspecies", "subsp", "ssp"), "subsp."),
    **dict.fromkeys(("variety", "var"), "var."),
    **dict.fromkeys(("form", "forma", "f"), "f."),
}


@dataclass(frozen=True, slots=True)
class ManifestRow:
    number: int | None = None
    cells: tuple[str, ...] = ()
    """Up to the last that is not empty."""
    layout: Layout = NO_LAYOUT

    def field(self, name: str) -> str | None:
        position = self.layout.fields.get(name)
        return None if position is None else self._value(position)

    @property
    def label(self) -> str | None:
        """The name that the row gives its plant."""
        name, cultivar = self._name(), self.field("cultivar")
        return with_cultivar(name, cultivar) if name and cultivar else name

    def _name(self) -> str | None:
        """GBIF leaves `species` empty for a genus."""
        name = fullest([*filter(None, map(self._value, self.layout.names))])
        if "genus" not in self.layout.fields:
            return name
        if (
            name == self.field("genus")
            and self.layout.fields.get("species") in self.layout.whole_names
        ):
            name = None
        elif name and name[0].isupper() and name in map(self._value, self.layout.whole_names):
            return name
        lower = self.field("infraspecific")
        rank = lower and (self.field("rank") or self.layout.field_headers["infraspecific"])
        return whole_name(name or self.field("epithet"), self.field("genus"), lower, rank or "")

    @property
    def ids(self) -> list[str]:
        return [value for value in self._written_ids() if not _NO_ID.fullmatch(value)]

    @property
    def placeholder_id(self) -> str | None:
        """What stands in place of an id, in a row that has none."""
        return None if self.ids else next(iter(self._written_ids()), None)

    @property
    def columns(self) -> dict[str, str]:
        return {name: self.cell(position) for name, position in self.layout.passthrough.items()}

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""

    def check_width(self) -> None:
        if len(self.cells) > self.layout.width:
            raise ImageError(
                "invalid_row",
                f"row {self.number} has more cells than the header; "
                "put quotation marks around a value that holds the separator",
            )

    def marks(self) -> Marks | None:
        texts = {name: self.field(name) for name in MARK_FIELDS}
        if not any(texts.values()):
            return None
        try:
            numbers = [_fraction(name, text) for name, text in texts.items()]
            return Marks(*zip(numbers[::2], numbers[1::2], strict=True))
        except OptionError as error:
            raise ImageError(error.code, f"row {self.number}: {error.message}") from error

    def _written_ids(self) -> list[str]:
        return [value for position in self.layout.ids if (value := self._value(position))]

    def _value(self, position: int) -> str | None:
        cell = self.cell(position)
        return cell if cell and cell not in _BLANKS else None


NO_ROW = ManifestRow()


def _fraction(name: str, text: str | None) -> float:
    if text is None:
        raise OptionError("invalid_marks", f"{name} is empty; give all six marks or none")
    text = unicodedata.normalize("NFKC", text)
    try:
        # No mark is above 1, so a comma can only be a decimal sign.
        number = float(text.replace(",", ".").removesuffix("%"))
    except ValueError:
        raise OptionError("invalid_marks", f"{name} is {text!r}, not a number") from None
    return number / 100 if text.endswith("%") else number


def fullest(names: list[str]) -> str | None:
    """The first, unless that is a bare epithet and a later column spells the name out."""
    if names and names[0].islower():
        epithet = names[0].split()[0]
        return next((name for name in names if epithet in name.split()[1:]), names[0])
    return next(iter(names), None)


def whole_name(name: str | None, genus: str | None, lower: str | None, rank: str) -> str | None:
    """`name` may be a whole name or an epithet. `lower` is a subspecies or the like, of `rank`."""
    if not (name and genus):
        return name or genus
    first_parent = re.split(r"(?<=\w{3}) [x×] ", name.casefold())[0]
    if _WHOLE_NAME.match(name) or genus.casefold() in re.split(r"[\s_?×.]+", first_parent):
        return name
    words = [genus, name.removeprefix(f"{genus[0]}.").strip()]
    if lower and lower.islower():
        rank_word = "" if " " in lower else _RANK_WORDS.get(rank.lower().rstrip("."), "")
        words += filter(None, (rank_word, lower))
    return " ".join(words)


def with_cultivar(name: str, cultivar: str) -> str:
    bare = re.sub(r"^cv\.? ", "", cultivar).strip("'\"\u2018\u2019\u201c\u201d ")
    return name if not bare or split_cultivar(name)[1] else f"{name} '{bare}'"

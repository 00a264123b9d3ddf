"""A collection's groups and its most suspect labels, summed up below its plants."""

from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from leafset.results.outcome import PlantOutcome
from leafset.wording import counted
from leafset_cli.terminal.messages import plain

_SHOWN = 20


class GroupSummary:
    def __init__(self) -> None:
        self._sizes: Counter[int] = Counter()
        self._typical: dict[int, str] = {}
        self._suspects: dict[int, str] = {}

    def __bool__(self) -> bool:
        return bool(self._sizes)

    def add(self, outcome: PlantOutcome, title: str) -> None:
        if outcome.group is None:
            return
        self._sizes[outcome.group] += 1
        if outcome.group_rank == 1:
            self._typical[outcome.group] = f"{suggested(outcome)}; typical: {title}"
        if outcome.name_check and outcome.label_rank and outcome.needs_review:
            self._suspects[outcome.label_rank] = f"{outcome.name_check.label}  {title}"

    def blocks(self) -> Iterator[Text]:
        groups = {
            number: counted(size, "plant") + self._typical.get(number, "")
            for number, size in self._sizes.items()
        }
        yield _block(f"{counted(len(groups), 'group')} of look-alikes, largest first", groups)
        if labels := self._suspects:
            yield _block(f"{counted(len(labels), 'label')} to review, most suspect first", labels)


def suggested(outcome: PlantOutcome) -> str:
    return f", perhaps {outcome.group_name}" if outcome.group_name else ""


def _block(heading: str, numbered: dict[int, str]) -> Text:
    lines = [plain(f"  {number:>6}  {numbered[number]}") for number in sorted(numbered)[:_SHOWN]]
    if len(numbered) > _SHOWN:
        lines.append(plain("  --format csv gives them all", "dim"))
    return Text("\n").join([Text(), plain(heading, "bold"), *lines])

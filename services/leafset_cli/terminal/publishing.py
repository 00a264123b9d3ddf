"""How a Darwin Core Archive is to be published, and what is said of one that was written."""

from collections import Counter
from dataclasses import dataclass

from leafset.exports.darwin_core.privacy import DEFAULT_PRIVACY, Privacy, Withholding
from leafset.exports.eml import NO_DESCRIPTION, DatasetDescription
from leafset.wording import counted, listed
from leafset_cli.terminal.messages import say


@dataclass(frozen=True)
class Publishing:
    dataset: DatasetDescription = NO_DESCRIPTION
    privacy: Privacy = DEFAULT_PRIVACY

    def tell(self, withholding: Withholding) -> None:
        places, is_exact = withholding.places, self.privacy.exact_places
        counts = [f"{count:,} {precision}" for precision, count in places.items() if count]
        say(f"Places in the archive: {', '.join(counts)}.")
        if withholding.flag_columns:
            say(f"Marked as sensitive by: {_with_counts(withholding.flag_columns)}.")
        elif is_exact:
            advice = "If a column says which are, give --sensitive-column HEADER."
            say(f"No plant is marked as sensitive. {advice}", "yellow")
        if withholding.withheld_columns:
            say(f"Withheld columns: {_with_counts(withholding.withheld_columns)}.")
        if private := withholding.withheld_from_photos:
            say(f"Withheld for {counted(private, 'plant')}: the place or date in its photo.")
        if not is_exact and (places["generalised"] or withholding.withheld_columns or private):
            say("To publish the exact places and columns of unmarked plants, give --exact-places.")
        if repeats := withholding.repeated_ids:
            message = f"Repeated occurrenceID, which GBIF refuses: {counted(repeats, 'plant')}."
            say(f"{message} Each got a suffix; give them ids of their own.", "yellow")
        if self.dataset.missing:
            flags = ", ".join(f"--{name}" for name in self.dataset.missing)
            say(f"To publish this archive, GBIF also needs: {flags}.", "dim")


def _with_counts(plants: Counter[str]) -> str:
    return listed([f"{header} ({count:,})" for header, count in plants.items()], 50)

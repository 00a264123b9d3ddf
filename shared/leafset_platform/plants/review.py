"""Why a plant needs a person's eye, in SQL, so that lists and counts need not read each result.

Fusion stores what a plant's own options give, and its `Margins`. From those, a query can work out
what another `unknown_share` or `max_error` would give.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import sqlalchemy as sa

from leafset.calibration.taxa import HIGHER_RANKS
from leafset.errors import OptionError
from leafset.model.model import Model
from leafset.options import Options
from leafset.results.margins import Margins
from leafset.results.outcome import PlantOutcome
from leafset.results.review import (
    LABEL_IS_THE_ANSWER_ABOVE,
    PUBLIC_NAMES,
    REASONS,
    REOPENED,
    reasons_for,
)
from leafset.scoring.fusion import LEAF_GROUPS
from leafset.serialising import Json
from leafset_platform.db.tables import plants
from leafset_platform.db.tables.count_tables import plant_counts, totals
from leafset_platform.plants.provisional import as_read, is_provisional

Condition = sa.ColumnElement[bool]
if TYPE_CHECKING:
    ReasonName = str
else:
    ReasonName = Literal[PUBLIC_NAMES]

RECUT_OPTIONS = ("unknown_share", "max_error")
"""The options that margins can answer for. They hold for one level, method and checklist."""

DETERMINED = plants.c.determined_at.is_not(None) & ~plants.c.reopened

# Fusion stores a reason in the column of its name. Only a change to the leaves reopens a plant.
_STORED = [each.name for each in REASONS if each.name in plants.c and each is not REOPENED]
# Each cohort adds a few branches to every condition of a query.
_MAX_COHORTS = 50
_MAX_LANGUAGES = 20

CONCLUSION = ("result", "error", "used_leaves", "leaf_verdicts", "name_check")
"""The fields of a concluded `PlantRecord` that are stored as they are."""

_MARGINS = {field.name: f"margin_{field.name}" for field in fields(Margins)}

UNCONCLUDED: Mapping[str, object] = {
    "status": "queued",
    **dict.fromkeys((*CONCLUSION, "label_probability", "provisional_since")),
    **dict.fromkeys(_MARGINS.values()),
    **dict.fromkeys(("accepted", *_STORED), False),
    "accepted_rank": "none",
}
"""Takes back all that fusion wrote."""


def review_columns(outcome: PlantOutcome) -> Mapping[str, object]:
    found = {reason.name for reason in reasons_for(outcome.result, outcome.name_check)}
    taxon = outcome.result and outcome.result.accepted_taxon
    return {
        **{name: name in found for name in _STORED},
        "accepted": outcome.result is not None and outcome.result.decision == "accept",
        "accepted_rank": taxon.rank if taxon else "none",
        **{column: getattr(outcome.margins, name, None) for name, column in _MARGINS.items()},
        "label_probability": outcome.name_check and outcome.name_check.probability,
    }


@dataclass(frozen=True)
class Standing:
    """The columns that depend on `RECUT_OPTIONS`, or expressions that take their place."""

    several_species: Condition = plants.c.several_species
    other_species: Condition = plants.c.other_species
    accepted: Condition = plants.c.accepted
    accepted_rank: sa.ColumnElement[str] = plants.c.accepted_rank
    label_disagrees: Condition = plants.c.label_disagrees
    label_probability: sa.ColumnElement[float] = plants.c.label_probability

    @property
    def is_recut(self) -> bool:
        return self.accepted is not plants.c.accepted

    @property
    def label_agrees(self) -> Condition:
        """`label_stands`: with an accepted answer, or with its group."""
        is_answer = sa.func.coalesce(self.label_probability, 0) > LABEL_IS_THE_ANSWER_ABOVE
        fits_group = plants.c.label_fits_group & plants.c.name_check.is_not(None)
        return (self.accepted & is_answer) | fits_group

    @property
    def not_accepted(self) -> Condition:
        return (plants.c.status == "done") & ~self.accepted

    @property
    def reasons(self) -> Mapping[str, Condition]:
        """A condition for each of `REASONS`, as far as the plant's label leaves it standing."""
        found = self._found
        waived = {x.name: found[x.name] & ~self.label_agrees for x in REASONS if x.doubts_name}
        return {**found, **waived}

    @property
    def _found(self) -> Mapping[str, Condition]:
        special = vars(self) | {
            "failed": plants.c.status == "failed",
            "not_accepted": self.not_accepted,
            "label_unknown": plants.c.name_check.is_not(None)
            & plants.c.label_probability.is_(None),
        }
        names = (reason.name for reason in REASONS)
        return {name: special[name] if name in special else plants.c[name] for name in names}

    @property
    def needs_review(self) -> Condition:
        """`PlantOutcome.needs_review`, until a person has determined the plant."""
        found, sufficient = self._found, [each for each in REASONS if each.suffices]
        doubted = sa.or_(*(found[each.name] for each in sufficient if each.doubts_name))
        others = (found[each.name] for each in sufficient if not each.doubts_name)
        return sa.or_(doubted & ~self.label_agrees, *others) & ~DETERMINED

    @property
    def label_to_confirm(self) -> Condition:
        return self.label_agrees & ~self.needs_review & ~DETERMINED


class Cohort(NamedTuple):
    """The plants that were concluded with one model, one checklist and one choice of options."""

    members: Condition
    model: Model
    options: Options


def read_cohorts(
    connection: sa.Connection,
    model_of: Callable[[str, str | None], Model],
    counted: Condition,
    *conditions: Condition,
) -> list[Cohort]:
    """Of the `counted` plants or, if those have too many, of the ones that meet `conditions`."""
    options = sa.cast(plants.c.options, sa.Text)
    most = _MAX_COHORTS * _MAX_LANGUAGES
    for query in (
        totals(plant_counts, "model_id", "checklist_id", "options").where(counted),
        sa.select(*plants.c["model_id", "checklist_id"], options).where(*conditions).distinct(),
    ):
        rows = connection.execute(query.limit(most + 1)).all()
        found: dict[tuple[str, str | None, Options], list[str]] = {}
        for model_id, checklist_id, spelled, *_ in rows:
            # The language has no say in how a set is cut.
            chosen = Options.model_validate_json(spelled).model_copy(update={"language": None})
            found.setdefault((model_id, checklist_id or None, chosen), []).append(spelled)
        if len(found) <= _MAX_COHORTS and len(rows) <= most:
            break
    else:
        raise OptionError(
            "invalid_request",
            f"these plants were identified with over {_MAX_COHORTS} different models, checklists "
            "and options, which is too many to cut again at once; narrow the list",
        )
    return [
        Cohort(
            (plants.c.model_id == model_id)
            & plants.c.checklist_id.is_not_distinct_from(checklist_id)
            & options.in_(spellings),
            model_of(model_id, checklist_id),
            chosen,
        )
        for (model_id, checklist_id, chosen), spellings in found.items()
    ]


def standing_with(changes: Json, cohorts: Iterable[Cohort]) -> Standing:
    """A plant with no margins, as from a model that cannot tell unknown species, stays as it is."""
    cases = [
        (members & (plants.c.margin_leaf_group == leaves), _recut(model, leaves, options, changes))
        for members, model, options in cohorts
        if model.calibration.unknown_species and as_read(options, changes) != options
        for leaves in LEAF_GROUPS
    ]

    def by_case(pick: Callable[[Standing], Any]) -> sa.Case[Any]:
        return sa.case(*((when, pick(recut)) for when, recut in cases), else_=pick(Standing()))

    if not cases:
        return Standing()
    return Standing(**{each.name: by_case(attrgetter(each.name)) for each in fields(Standing)})


def _recut(model: Model, leaves: int, options: Options, changes: Json) -> Standing:
    changed = as_read(options, changes)
    before, cutoffs = (model.cutoffs(leaves, each) for each in (options, changed))
    odds, label = plants.c.margin_odds, plants.c.margin_label
    holds_other = cutoffs.holds_other(plants.c.margin_other, odds)
    consistent = sa.case((label.is_(None), holds_other), else_=cutoffs.holds(label, odds))
    accepted = cutoffs.accepts(plants.c.margin_first, odds)
    is_final = sa.false() if is_provisional(changed) else sa.true()
    rule = model.taxon_rule(leaves, changed)
    higher = [
        (rule.accepts(plants.c[f"margin_{rank}"], plants.c[f"margin_{rank}_kin"], odds), rank)
        for rank in HIGHER_RANKS
    ]
    # A known species' probability is scaled by the chance that the species is known at all.
    rescaling = (1 + odds * before.prior_odds) / (1 + odds * cutoffs.prior_odds)
    return Standing(
        several_species=cutoffs.holds(plants.c.margin_runner_up, odds),
        other_species=holds_other,
        accepted=accepted & is_final,
        accepted_rank=sa.case((~is_final, "none"), (accepted, "species"), *higher, else_="none"),
        label_disagrees=plants.c.name_check.is_not(None) & ~consistent,
        label_probability=plants.c.label_probability * rescaling,
    )

"""Why a plant needs a person's eye. Exports, SQL, the API and the page all follow this table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from leafset.results.name_check import NameCheck
from leafset.results.result import Result


@dataclass(frozen=True)
class Reason:
    name: str
    title: str
    """Of its filter. {Leaves} and {leaves} stand for what the model's images are called."""
    clause: str
    """Ends "The plant needs review, as ..."."""
    holds: Callable[[Result, NameCheck | None], bool] | None = None
    """By default, when the result has a warning of this name."""
    is_common: bool = False
    """Its filter is offered even while it has no plants."""
    suffices: bool = True
    """It makes a plant need review when no other reason does."""
    is_public: bool = True
    """The API names, counts and filters by it."""
    doubts_name: bool = False
    """It only leaves the name in doubt, so it does not count where the plant's label stands."""


FAILED = Reason("failed", "Failed", "it has no usable image", lambda *_: False, is_common=True)
REOPENED = Reason("reopened", "Reopened", "its {leaves} have changed")
REASONS = (
    Reason(
        "several_species",
        "Several species",
        "its set has several species",
        lambda result, _: len(result.confidence_set) > 1,
        is_common=True,
        doubts_name=True,
    ),
    Reason(
        "unfamiliar",
        "Unfamiliar",
        "it is unlike all that the model learned from",
        lambda result, _: result.unfamiliar,
        is_common=True,
        doubts_name=True,
    ),
    FAILED,
    Reason(
        "label_disagrees",
        "Label disagrees",
        "its label disagrees",
        lambda _, check: check is not None and not check.consistent,
        is_common=True,
        doubts_name=True,
    ),
    Reason(
        "label_unknown",
        "Label unknown to the model",
        "the model does not know its label",
        lambda _, check: check is not None and check.status == "unknown_to_model",
        is_public=False,
        doubts_name=True,
    ),
    Reason(
        "not_accepted",
        "Not accepted",
        "its answer is not accepted",
        lambda result, _: result.decision == "review",
        doubts_name=True,
    ),
    Reason(
        "other_species",
        "Another species",
        "it may be a species that the model does not know",
        lambda result, _: result.holds_other_species,
        suffices=False,
        doubts_name=True,
    ),
    Reason("conflicting_labels", "Conflicting labels", "its rows give different labels"),
    Reason("leaf_failed", "Lost images", "some of its images were lost"),
    Reason("leaves_disagree", "{Leaves} disagree", "its {leaves} disagree"),
    Reason(
        "unlisted_species",
        "Not on the checklist",
        "it is like a species that is not listed",
        doubts_name=True,
    ),
    REOPENED,
)
PUBLIC_NAMES = tuple(reason.name for reason in REASONS if reason.is_public)
LABEL_IS_THE_ANSWER_ABOVE = 0.5
"""No other name can be likelier than a label of this probability. A genus has its species' sum."""


def reasons_for(result: Result | None, check: NameCheck | None) -> list[Reason]:
    if result is None:
        return [FAILED]
    warned = {warning.code for warning in result.warnings}
    return [x for x in REASONS if (x.holds(result, check) if x.holds else x.name in warned)]


def label_stands(result: Result | None, check: NameCheck | None) -> bool:
    """Whether the label agrees with an accepted answer, or with its group."""
    if result is None or check is None:
        return False
    agrees = result.decision == "accept" and (check.probability or 0) > LABEL_IS_THE_ANSWER_ABOVE
    return agrees or check.fits_group


def suffice(reasons: Iterable[Reason], label_stands: bool = False) -> bool:
    return any(x.suffices and not (label_stands and x.doubts_name) for x in reasons)

"""A result's doubt in Pl@ntNet's own fields, since its clients read no others."""

from leafset.results.result import Result

# No client takes an even chance for a sure answer.
_MOST_IF_UNFOUNDED = 0.5
_MOST_IF_UNFAMILIAR = 0.1


def is_rejected(result: Result) -> bool:
    """The plant is probably none of the species of its set, and not even its family is sure."""
    return _is_stranger(result) and result.accepted_taxon is None


def scores(result: Result) -> list[float]:
    """The set's probabilities, all scaled down where nothing supports so high a first one."""
    probabilities = [candidate.probability for candidate in result.confidence_set]
    most = 1.0
    if result.unfamiliar:
        most = _MOST_IF_UNFAMILIAR
    elif not result.calibrated or _is_contradicted(result):
        most = _MOST_IF_UNFOUNDED
    first = max(probabilities)
    return probabilities if first <= most else [most * (each / first) for each in probabilities]


def best_match(name: str, result: Result) -> str:
    """With a botanist's "cf." where there is a reason to think that it is another species."""
    if _is_stranger(result) and (taxon := result.accepted_taxon):
        return f"{taxon.name} sp." if taxon.rank == "genus" else taxon.name
    return f"cf. {name}" if _is_stranger(result) or _is_contradicted(result) else name


def _is_stranger(result: Result) -> bool:
    return result.unfamiliar or result.is_likelier_other


def _is_contradicted(result: Result) -> bool:
    disagree = any(warning.code == "leaves_disagree" for warning in result.warnings)
    return disagree or result.unlisted_species is not None

"""A part's results in the user's own terms, as `leafset identify` would have written them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from leafset.datasets.collection import Leaf, Plant
from leafset.errors import ImageError
from leafset.names.parsing import Synonyms
from leafset.results.outcome import LeafOutcome, PlantOutcome
from leafset.results.result import Notice
from leafset.workflows.conclusion import account_for_failures, label_warnings
from leafset.workflows.photo_files import images_digest
from leafset_cli.client.parts import Part, known_problem, sendable

_DELETED = ImageError("deleted", "it was deleted on the service")
_NO_ANSWER = PlantOutcome(None, ())


def merge(
    part: Part, answers: Iterable[PlantOutcome], synonyms: Synonyms
) -> Iterator[PlantOutcome]:
    """One outcome for each of the part's plants, even if someone deleted it in the meantime."""
    waiting = deque(answers)
    for position, plant in enumerate(part.plants):
        names = [part.entry_names[leaf.entry] for leaf in sendable(plant)]
        answered = names and waiting and _is_answer(waiting[0], part.sent_id(position), names)
        yield _outcome(part, plant, waiting.popleft() if answered else _NO_ANSWER, synonyms)


def _is_answer(answer: PlantOutcome, sent_id: str | None, names: list[str]) -> bool:
    return answer.plant_id == sent_id and (sent_id is not None or names[0] in answer.paths)


def _outcome(part: Part, plant: Plant, answer: PlantOutcome, synonyms: Synonyms) -> PlantOutcome:
    unclaimed, check = list(answer.leaves), answer.name_check
    own = [
        _leaf_outcome(leaf, part.entry_names.get(leaf.entry), unclaimed) for leaf in plant.leaves
    ]
    # What is still unclaimed was added to the plant on the service.
    outcome = replace(
        answer,
        plant_id=plant.plant_id,
        leaves=(*own, *unclaimed),
        label=plant.species,
        columns=plant.columns,
        images_digest=images_digest(plant),
        name_check=replace(check, label=plant.species) if check and plant.species else None,
    )
    return account_for_failures(outcome, label_warnings(plant.labels, synonyms))


def _leaf_outcome(leaf: Leaf, name: str | None, unclaimed: list[LeafOutcome]) -> LeafOutcome:
    if problem := known_problem(leaf):
        return _failed(leaf, problem)
    answer = next((each for each in unclaimed if each.path == name), None)
    if answer is None:
        return _failed(leaf, _DELETED)
    unclaimed.remove(answer)
    if answer.error is None:
        return replace(answer, path=leaf.path)
    error = ImageError(answer.error.code, answer.error.message.removeprefix(f"{name}: "))
    return _failed(leaf, (error.code == "empty_file" and _read_error(leaf)) or error)


def _read_error(leaf: Leaf) -> ImageError | None:
    """Why an empty file was sent in place of the leaf's. None if that is empty itself."""
    try:
        data = leaf.read()
    except ImageError as error:
        return error
    return ImageError("unreadable_file", "could not be read when it was sent") if data else None


def _failed(leaf: Leaf, error: ImageError) -> LeafOutcome:
    return LeafOutcome(leaf.path, error=Notice(error.code, error.naming(leaf.path).message))

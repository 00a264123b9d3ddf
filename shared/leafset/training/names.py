"""Reading a model's names with the text tower of its encoder."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from leafset.arrays import Flags, Floats, unit_length
from leafset.features.spec import ExtractorSpec
from leafset.features.texts import embed_texts
from leafset.model.model import Model
from leafset.names.common_names import translated
from leafset.names.english import english_name, english_names
from leafset.names.species import Species
from leafset.scoring.names import Names

# For each family of encoder: a name alone, and with its common name.
_PROMPTS = {
    "siglip": ("{name}", "{common} ({name})"),
    "openclip": ("a photo of {name}.", "a photo of {name} with common name {common}."),
}
_NON_PLANTS = (
    *("a person", "an animal", "an insect", "a building", "a vehicle", "a room", "a document"),
    *("a screen", "a meal", "a tool", "the sky", "a stone", "a blank surface"),
)
_MADE_UP = (
    *("Brelotia varnica", "Dovanthus telbensis", "Felmoria ombrata", "Gaskelia quindii"),
    *("Hurbinia sorvalis", "Jontella drenata", "Kelvasia ulmetta", "Lumbrexia pravensis"),
    *("Morvatia keldii", "Nesquilla gorbosa", "Pordalia ynthina", "Quelmia marbexa"),
    *("Rinvalla olpica", "Sturbia hestrina", "Tolmexia calvorum", "Vandrosia ibrensis"),
)
# A genus with this many English names is well enough known to stand in the wider flora.
_WELL_KNOWN = 3


def read_names(
    spec: ExtractorSpec,
    species: Sequence[Species],
    listed: Flags,
    base: Model | None,
    progress: Callable[[int, int], None],
) -> Names:
    """What the base has read is kept, so that adding photos needs no text tower."""
    assert spec.towers
    earlier = base.names if base else None
    prompts = [_prompts(spec, each) for each in species]
    read: dict[tuple[str, ...], Floats] = {}
    if base and earlier:
        read = dict(zip((_prompts(spec, x) for x in base.species), earlier.species, strict=True))
    others = [] if earlier else [_wider_flora(spec), [f"a photo of {x}." for x in _NON_PLANTS]]
    wanted = [own for own in prompts if own not in read]
    texts = list(dict.fromkeys(text for own in (*wanted, *others) for text in own))
    vectors = dict(zip(texts, embed_texts(spec, texts, progress), strict=True))

    def stacked(own: Iterable[str]) -> Floats:
        return np.array([vectors[text] for text in own])

    read |= {own: unit_length(stacked(own).mean(axis=0)) for own in wanted}
    rivals = (earlier.wider_flora, earlier.non_plants) if earlier else map(stacked, others)
    wider, non_plants = (each.astype(np.float16) for each in rivals)
    own = np.array([read[each] for each in prompts], np.float16)
    return Names(own, listed, wider, non_plants, spec.towers.logit_scale)


def unrecognised_names(model: Model) -> tuple[str, ...]:
    """The species without photos whose names the encoder reads much as it does made-up ones."""
    if not (model.names and model.unphotographed):
        return ()
    made_up = embed_texts(model.spec, [_prompts(model.spec, Species(x))[0] for x in _MADE_UP])
    total = made_up.sum(axis=0)
    among_themselves = (made_up * unit_length(total - made_up)).sum(axis=1)
    alike = model.names.species @ unit_length(total) >= among_themselves.min()
    return tuple(
        x.name for x, bad in zip(model.species, alike, strict=True) if bad and not x.leaves
    )


def _prompts(spec: ExtractorSpec, species: Species) -> tuple[str, ...]:
    assert spec.towers
    # The prompts are English, but a name in another language helps where there is no other.
    common = translated("en", species).name or english_name(species.name) or species.common_name
    forms = _PROMPTS[spec.towers.text.family][: 2 if common else 1]
    return tuple(form.format(name=species.name, common=common) for form in forms)


def _wider_flora(spec: ExtractorSpec) -> list[str]:
    genera = Counter(name.split()[0] for name in english_names())
    return [_prompts(spec, Species(x))[0] for x, count in genera.items() if count >= _WELL_KNOWN]

import pytest

from leafset.datasets.reader import open_collection
from leafset.names.parsing import Synonyms
from leafset_cli.client.journal import Journal, Submission
from leafset_cli.client.merging import pooled_share
from leafset_cli.client.parts import split

# What release 0.1.0 wrote for the files below, with --confidence 0.8.
RELEASED = Journal("308c5a7a4a2d5855a552001837b46519a6c0adef2917bc508220ce0267250382", "model")
MANIFEST = "path,species,plant_id,note\na.jpg,Acer opalus Mill.,1,wall\nb.jpg,Olea,,\ngone.jpg,,,\n"


def test_a_journal_of_the_first_release_still_resumes(tmp_path):
    for name, text in {"a.jpg": "a", "b.jpg": "bb", "m.csv": MANIFEST}.items():
        (tmp_path / name).write_text(text)
    with open_collection([tmp_path]) as collection:
        parts = list(split(collection.plants(), 1e6, 1))
        assert Submission(parts, {"confidence": "0.8"}, None, Synonyms()).is_recorded_in(RELEASED)
        assert not Submission(parts, {}, None, Synonyms()).is_recorded_in(RELEASED)


def test_the_parts_estimates_are_weighted_by_their_plants():
    parts = [
        {"done": 30, "estimated_unknown_share": 0.2, "unknown_share_interval": [0.1, 0.3]},
        {"done": 10, "estimated_unknown_share": 0.6, "unknown_share_interval": [0.3, 0.9]},
        {"done": 2, "estimated_unknown_share": None},
    ]
    estimate = pooled_share(parts)
    assert (estimate.share, *estimate.interval) == pytest.approx((0.3, 0.15, 0.45))
    assert pooled_share([{"done": 50}]) is None

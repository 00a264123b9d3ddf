from leafset_gateway.batches.intake import BatchForm
from leafset_gateway.identifications.forms import IdentificationForm

DIGEST = "0" * 64
FIELDS = {"confidence": "0.9", "metadata": '{"site": "Sète"}'}


def test_requests_hash_as_they_did_in_the_first_release():
    assert [
        IdentificationForm().fingerprint([DIGEST], None),
        IdentificationForm(**FIELDS, marks="[null]").fingerprint([DIGEST], None),
        BatchForm(**FIELDS).fingerprint(DIGEST, None),
    ] == [
        "5842a2f305b5b40ada416225f6bc0537bbcfa57a44b9acb4e9b47f7399bb0e59",
        "17022e1944755d57c6e7de6782e2cc8d54974a9729f0a3e1647f5ff6bb46de97",
        "7329c31286c41d1a75240ef14f5b580de96814b49a12984834db887a30d92034",
    ]


def test_a_share_that_was_the_default_hashes_as_it_did_then():
    plain = IdentificationForm().fingerprint()
    assert IdentificationForm(unknown_share="0.1").fingerprint() == plain
    assert IdentificationForm(unknown_share="auto").fingerprint() == plain
    assert IdentificationForm(unknown_share="0.2").fingerprint() != plain


def test_an_option_changes_the_hash_only_when_it_is_not_at_its_default():
    class LaterForm(IdentificationForm):
        later: float = 0.25

    plain = IdentificationForm().fingerprint()
    assert LaterForm().fingerprint() == plain
    assert LaterForm(later="0.25", confidence="0.95", method="ranked").fingerprint() == plain
    assert LaterForm(later="0.5").fingerprint() != plain


def test_what_was_observed_changes_the_hash_only_when_it_is_given():
    given = {"date": "2024", "observer": "A", "latitude": "1", "organs": "leaf", "checklist": "a"}
    forms = [IdentificationForm(), *(IdentificationForm(**{k: v}) for k, v in given.items())]
    assert len({form.fingerprint() for form in forms}) == len(forms)

from tests.support.api import assert_problem, leaf
from tests.support.batches import BATCHES
from tests.support.zips import zip_bytes


def test_a_file_field_left_blank_is_absent_but_text_in_it_is_refused(embedded):
    api, archive = embedded.new_client(), {"archive": zip_bytes({"a.jpg": leaf()})}
    assert api.post(BATCHES, files=archive, data={"manifest": ""}).status_code == 202
    refused = api.post(BATCHES, files=archive, data={"manifest": "plants.csv"})
    assert_problem(refused, 422, "file_required", "manifest: this is text")

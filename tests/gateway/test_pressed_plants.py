from tests.support.api import finished, identify, url_of
from tests.support.pictures import encoded
from tests.support.sheets import on_paper, rosette, sheet
from tests.support.trained import BASE, upload_base


def test_a_sheet_is_recognised_or_tagged_and_a_new_tag_has_it_read_again(embedded):
    upload_base(embedded)
    api = embedded.new_client()
    (found,) = identify(api, encoded(sheet()), model=BASE)["leaves"]
    assert (found["background"], found["parts"]) == ("sheet", [])

    plant = identify(api, encoded(on_paper(rosette("ovate"))), model=BASE, organs=["sheet"])
    assert plant["leaves"][0]["background"] == "sheet"
    for tag, background in ((None, "plain"), ("sheet", "sheet")):
        url = f"{url_of(plant)}/leaves/{plant['leaves'][0]['id']}"
        api.patch(url, json={"organ": tag}).raise_for_status()
        assert finished(api, url_of(plant))["leaves"][0]["background"] == background

import hashlib
import io

from PIL import ExifTags, Image

from leafset.imaging.drawing import draw_leaf
from tests.support.api import HeldLeaf, assert_problem, identify, images, leaf, submit, url_of
from tests.support.processes import PATIENCE_SECONDS

WAIT = {"wait": PATIENCE_SECONDS}


def leaf_url(plant, number=0):
    return f"{url_of(plant)}/leaves/{plant['leaves'][number]['id']}"


def test_adding_and_removing_a_leaf_fuses_again(api):
    one, both = identify(api, leaf(0)), identify(api, leaf(0), leaf(1))
    added = api.post(f"{url_of(one)}/leaves", files=images(leaf(1)), params=WAIT).json()
    assert (added["revision"], added["result"]) == (2, both["result"])
    removed = api.delete(leaf_url(added, 1), params=WAIT).json()
    assert (removed["revision"], removed["result"]) == (3, one["result"])
    assert removed["leaves"] == one["leaves"]
    assert_problem(api.get(leaf_url(added, 1)), 404, "leaf_not_found")
    assert_problem(api.delete(leaf_url(added, 0)), 409, "last_leaf")
    assert api.get(url_of(one)).json() == removed


def test_a_plant_cannot_grow_past_fifty_leaves(api):
    plant = identify(api, leaf())
    response = api.post(f"{url_of(plant)}/leaves", files=images(*[b"x"] * 50))
    assert_problem(response, 422, "too_many_images", "50")
    assert api.get(url_of(plant)).json() == plant


def test_marks_are_set_and_cleared(api):
    drawn = draw_leaf()
    plant = identify(api, drawn.encode("JPEG"))
    marked = api.patch(leaf_url(plant), json={"marks": vars(drawn.marks)}, params=WAIT).json()
    assert marked["revision"] == 2
    assert api.get(leaf_url(plant)).json()["landmarks"]["source"] == "marked"
    cleared = api.patch(leaf_url(plant), json={"marks": None}, params=WAIT).json()
    assert cleared["leaves"] == plant["leaves"]
    in_pixels = {"base": [180, 400], "apex": [180, 40], "edge": [260, 200]}
    response = api.patch(leaf_url(plant), json={"marks": in_pixels})
    assert_problem(response, 422, "invalid_marks", "not pixels")


def test_the_original_is_kept_and_the_thumbnail_is_upright_with_no_position(api):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    photo = io.BytesIO()
    Image.fromarray(draw_leaf(size=(960, 720)).image).save(photo, "JPEG", exif=exif)
    [view] = identify(api, ("érable.png", photo.getvalue(), "image/png"))["leaves"]
    assert view["filename"] == "érable.png"

    original = api.get(view["image_url"])
    assert (original.content, original.headers["Content-Type"]) == (photo.getvalue(), "image/jpeg")
    thumbnail = Image.open(io.BytesIO(api.get(view["thumbnail_url"]).content))
    assert (thumbnail.size, dict(thumbnail.getexif())) == ((480, 640), {})


def test_a_file_that_is_no_image_is_never_served_as_a_page(api):
    _, page = identify(api, leaf(), ("page.html", b"<h1>leaf</h1>", "text/html"))["leaves"]
    assert api.get(page["image_url"]).headers["Content-Type"] == "application/octet-stream"
    assert_problem(api.get(page["thumbnail_url"]), 404, "no_thumbnail", "page.html")


def test_thumbnails_do_not_wait_for_the_encoder(api, tmp_path):
    held = HeldLeaf(tmp_path)
    url = submit(api, held.data, ("half.jpg", leaf()[:2000]))
    try:
        held.wait_until_held()
        sound, cut = (api.get(view["thumbnail_url"]) for view in api.get(url).json()["leaves"])
    finally:
        held.let_go()
    assert sound.content.startswith(b"\xff\xd8")
    assert_problem(cut, 404, "no_thumbnail", "half.jpg")


def test_an_image_that_storage_lacks_is_a_404_until_it_is_sent_again(service, api):
    data = leaf() + b"lost"
    [view] = identify(api, data)["leaves"]
    blobs, digest = service.deployment.blobs, hashlib.sha256(data).hexdigest()
    blobs.remove(*[name for name in blobs.names("images") if name.endswith(digest)])
    assert_problem(api.get(view["image_url"]), 404, "blob_missing")
    assert_problem(api.get(view["thumbnail_url"]), 404, "no_thumbnail", "missing")
    identify(api, data)
    assert api.get(view["image_url"]).content == data

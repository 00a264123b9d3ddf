import io
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafset.errors import ImageError
from leafset.files.archive import Archive
from tests.support.zips import zip_bytes

COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def unpacked(data, place, piece=1000):
    packed = data[place.start : place.start + place.length]
    return b"".join(place.unpack(packed[at : at + piece] for at in range(0, len(packed), piece)))


@given(
    st.lists(st.binary(max_size=200), min_size=1, max_size=3),
    st.sampled_from(COMPRESSIONS),
    st.integers(1, 100),
    st.sampled_from([b"", b"a self-extracting stub"]),
)
def test_an_entry_is_read_from_its_own_range_in_pieces_of_any_size(files, compression, piece, stub):
    entries = {f"{number}.jpg": content for number, content in enumerate(files)}
    data = stub + zip_bytes(entries, compression)
    archive = Archive(io.BytesIO(data))
    assert {name: unpacked(data, archive.packed(name), piece) for name in entries} == entries


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("offset", [0, 28, 40], ids=["signature", "lengths", "content"])
def test_damage_is_noticed(compression, offset):
    data = bytearray(zip_bytes({"1.jpg": bytes(range(200)), "2.jpg": b"next"}, compression))
    place = Archive(io.BytesIO(data)).packed("1.jpg")
    data[offset] ^= 0xFF
    with pytest.raises(ImageError, match="damaged"):
        unpacked(bytes(data), place)


def test_content_comes_in_bounded_pieces_and_a_false_size_is_damage():
    data = zip_bytes({"1.jpg": bytes(5_000_000)})
    place = Archive(io.BytesIO(data)).packed("1.jpg")
    sizes = [len(piece) for piece in place.unpack([data])]
    assert (sum(sizes), max(sizes)) == (5_000_000, 1 << 20)
    with pytest.raises(ImageError, match="damaged"):
        unpacked(data, replace(place, size=10))


def test_an_entry_said_to_lie_before_the_zips_start_is_damaged(tmp_path):
    path = tmp_path / "headless.zip"
    path.write_bytes(zip_bytes({"1.jpg": b"first", "2.jpg": b"second"})[10:])
    with path.open("rb") as file:
        archive = Archive(file)
        for reach in (archive.read, archive.packed):
            with pytest.raises(ImageError, match="damaged"):
                reach("1.jpg")
        assert archive.read("2.jpg") == b"second"

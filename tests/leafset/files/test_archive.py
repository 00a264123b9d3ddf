import io
import struct
import zipfile
import zlib

import pytest

from leafset.datasets.reader import read_archive
from leafset.errors import DatasetError, ImageError
from leafset.files.archive import Archive
from leafset.files.limits import Limits
from tests.support.zips import zip_bytes


class MeteredFile(io.BytesIO):
    bytes_read = 0

    def read(self, size=-1):
        data = super().read(size)
        self.bytes_read += len(data)
        return data


def failure(leaf):
    with pytest.raises(ImageError) as raised:
        leaf.read()
    return raised.value.code


def test_listing_reads_the_directory_and_not_the_images():
    file = MeteredFile(zip_bytes({f"{n}.jpg": bytes(10**6) for n in range(5)}, zipfile.ZIP_STORED))
    leaves = read_archive(file).leaves
    assert file.bytes_read < 200_000
    assert leaves[3].read() == bytes(10**6)


@pytest.mark.parametrize("count", [5_000, 66_000])
def test_too_many_entries_are_refused_before_the_directory_is_read(count):
    file = MeteredFile(zip_bytes({f"{n}.jpg": b"" for n in range(count)}, zipfile.ZIP_STORED))
    with pytest.raises(DatasetError, match=f"over {count - 1:,} entries"):
        Archive(file, limits=Limits(max_entries=count - 1))
    assert file.bytes_read < 70_000


@pytest.mark.parametrize(
    ("limits", "code"),
    [
        (Limits(max_archive_bytes=100), "archive_too_large"),
        (Limits(max_unpacked_bytes=10**5), "unpacked_too_large"),
    ],
)
def test_an_archive_past_a_limit_is_refused(limits, code):
    with pytest.raises(DatasetError) as raised:
        Archive(io.BytesIO(zip_bytes({"a.jpg": bytes(10**6)})), limits=limits)
    assert raised.value.code == code


def test_an_image_past_the_limit_fails_alone():
    file = io.BytesIO(zip_bytes({"a.jpg": bytes(11), "b.jpg": bytes(10)}))
    large, small = read_archive(file, limits=Limits(max_image_bytes=10)).leaves
    assert (failure(large), small.read()) == ("image_too_large", bytes(10))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a zip"),
        (zip_bytes({"a.jpg": "x" * 100})[:-30], "cut short"),
        (zip_bytes({"a.jpg": "x"}, zipfile.ZIP_BZIP2), "other than Deflate"),
        (zip_bytes({"notes.md": "x"}), "holds no images"),
    ],
    ids=["empty", "cut short", "bzip2", "no images"],
)
def test_an_unusable_archive_names_the_cause(data, cause):
    with pytest.raises(DatasetError, match=cause):
        read_archive(io.BytesIO(data))


def test_a_damaged_entry_fails_alone():
    data = zip_bytes({"a.jpg": "first", "b.jpg": "second"}, zipfile.ZIP_STORED)
    damaged, sound = read_archive(io.BytesIO(data.replace(b"first", b"fir5t"))).leaves
    assert (failure(damaged), sound.read()) == ("unreadable_file", b"second")


def test_names_that_lead_outside_are_reported_and_never_read():
    names = ["../a.jpg", "/b.jpg", "C:\\c.jpg", "x/../../d.jpg"]
    leaves = read_archive(io.BytesIO(zip_bytes(dict.fromkeys(names, "x")))).leaves
    assert [failure(leaf) for leaf in leaves] == ["unsafe_path"] * 4


def test_a_manifest_in_a_zip_cannot_reach_files_on_disk(tmp_path):
    (tmp_path / "secret.jpg").write_text("secret")
    manifest = f"path\n{tmp_path}/secret.jpg\n../../..{tmp_path}/secret.jpg\na.jpg\n"
    leaves = read_archive(io.BytesIO(zip_bytes({"m.csv": manifest, "a.jpg": "a"}))).leaves
    assert [failure(leaf) for leaf in leaves[:2]] == ["missing_file"] * 2


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_two_entries_of_one_name_are_both_inputs():
    leaves = read_archive(io.BytesIO(zip_bytes([("a.jpg", "1"), ("a.jpg", "2")]))).leaves
    assert sorted(leaf.read() for leaf in leaves) == [b"1", b"2"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_accents_survive_in_names_that_state_no_encoding(encoding):
    raw = "érable.jpg".encode(encoding)
    data = zip_bytes({"_" * len(raw): "x"}).replace(b"_" * len(raw), raw)
    assert Archive(io.BytesIO(data)).entries == ["érable.jpg"]


def windows_zip(name, encoding, *, states_utf8=False, others=()):
    raw = name.encode(encoding)
    member = zipfile.ZipInfo("_" * len(raw))
    if states_utf8:
        field = struct.pack("<BL", 1, zlib.crc32(raw)) + name.encode()
        member.extra = struct.pack("<HH", 0x7075, len(field)) + field
    manifest = "\n".join(["path", name, *others])
    entries = [(member, "x"), ("manifest.csv", manifest), *((other, "y") for other in others)]
    return io.BytesIO(zip_bytes(entries).replace(b"_" * len(raw), raw))


def test_a_name_that_is_also_stated_in_utf8_is_read():
    (leaf,) = read_archive(windows_zip("лещина.jpg", "cp866", states_utf8=True)).leaves
    assert (leaf.entry, leaf.read()) == ("лещина.jpg", b"x")


@pytest.mark.parametrize(
    ("name", "encoding"), [("Tromsø.jpg", "cp850"), ("表紙.jpg", "cp932"), ("榛树.jpg", "gbk")]
)
def test_names_in_another_code_page_are_given_as_the_cause(name, encoding):
    with pytest.raises(DatasetError, match="encoding of its file names"):
        read_archive(windows_zip(name, encoding))
    collection = read_archive(windows_zip(name, encoding, others=["plain.jpg"]))
    assert (collection.notices[0].code, collection.leaves[1].read()) == ("file_name_encoding", b"y")

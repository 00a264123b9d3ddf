"""Where the tensors lie in a checkpoint, so that some can be read without the rest."""

import io
import json
import math
import pickle
import struct
import zipfile
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from leafset.features.encoders.own import unusable

_FLOATS = {"F64": np.float64, "F32": np.float32, "F16": np.float16, "BF16": ml_dtypes.bfloat16}
_STORAGES = {"Double": "F64", "Float": "F32", "Half": "F16", "BFloat16": "BF16", "Long": "I64"}
_MOST_INDEX_BYTES = 10_000_000
_PIECE_BYTES = 1 << 20
_MALFORMED = (
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError),
    *(EOFError, MemoryError, RecursionError, zipfile.BadZipFile),
)
_ZIP = b"PK\x03\x04"
# A zip entry's own header ends with the lengths of the two fields that come before its content.
_ENTRY_HEADER = struct.Struct("<26xHH")


@dataclass(frozen=True)
class Tensor:
    kind: str
    shape: tuple[int, ...]
    stretch: range
    """The bytes of the file that hold it."""
    entry_offset: int | None = None
    """In PyTorch's format the stretch is a zip entry, and the values start so far into its data."""

    @property
    def size(self) -> int:
        return math.prod(self.shape) * int(np.dtype(_FLOATS[self.kind]).itemsize)

    def start(self, file: IO[bytes]) -> int:
        if self.entry_offset is None:
            return self.stretch.start
        file.seek(self.stretch.start)
        fields: int = sum(_ENTRY_HEADER.unpack(file.read(_ENTRY_HEADER.size)))
        return self.stretch.start + _ENTRY_HEADER.size + fields + self.entry_offset

    def mapped(self, path: Path) -> NDArray[Any]:
        """Read from the disk only where it is used."""
        with path.open("rb") as file:
            start = self.start(file)
        values = np.memmap(path, _FLOATS[self.kind], "r", start, math.prod(self.shape))
        return values.reshape(self.shape)


def float_tensors(file: IO[bytes], name: Path) -> dict[str, Tensor]:
    """Of a safetensors file, or of one that `torch.save` wrote. In the order in which they lie."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    start = file.read(8)
    try:
        found = _of_pytorch(file) if start.startswith(_ZIP) else _of_safetensors(file, start)
        floats = {key: tensor for key, tensor in found.items() if tensor.kind in _FLOATS}
        for tensor in floats.values():
            needed = tensor.size + (tensor.entry_offset or 0)
            if min(tensor.shape, default=1) < 1 or not 0 < needed <= len(tensor.stretch):
                raise ValueError("a tensor does not fit its place")
            if tensor.stretch.start < 0 or tensor.stretch.stop > size:
                raise ValueError("it is cut short")
    except pickle.UnpicklingError as error:
        raise unusable(name, f"it is not opened, as it holds more than tensors ({error})") from None
    except _MALFORMED as error:
        cause = f"this is not a whole checkpoint ({error}); download it again"
        raise unusable(name, cause) from None
    return dict(sorted(floats.items(), key=lambda item: (item[1].stretch.start, item[0])))


def safetensors_header(tensors: Mapping[str, Tensor]) -> bytes:
    """Of a file that holds just these, in this order."""
    index, end = {}, 0
    for name, tensor in tensors.items():
        place = [end, end := end + tensor.size]
        index[name] = {"dtype": tensor.kind, "shape": tensor.shape, "data_offsets": place}
    text = json.dumps(index).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text


def as_safetensors(
    file: IO[bytes], tensors: Mapping[str, Tensor], skip: int = 0
) -> Iterator[bytes]:
    """That file, less its first `skip` bytes, which are not read."""
    header = safetensors_header(tensors)
    yield header[skip:]
    skip -= len(header)
    for tensor in tensors.values():
        if (done := max(skip, 0)) < tensor.size:
            file.seek(tensor.start(file) + done)
            for at in range(done, tensor.size, _PIECE_BYTES):
                yield file.read(min(_PIECE_BYTES, tensor.size - at))
        skip -= tensor.size


def _of_safetensors(file: IO[bytes], start: bytes) -> dict[str, Tensor]:
    if (length := int.from_bytes(start, "little")) > _MOST_INDEX_BYTES:
        raise ValueError("it has no index")
    index = json.loads(file.read(length))
    index.pop("__metadata__", None)
    first = len(start) + length
    return {
        name: Tensor(
            entry["dtype"],
            tuple(map(int, entry["shape"])),
            range(*(first + offset for offset in entry["data_offsets"])),
        )
        for name, entry in index.items()
    }


def _of_pytorch(file: IO[bytes]) -> dict[str, Tensor]:
    archive = zipfile.ZipFile(file)
    entries = sorted(archive.infolist(), key=lambda entry: entry.header_offset)
    if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
        raise ValueError("it is compressed")
    ends = [*(entry.header_offset for entry in entries[1:]), archive.start_dir]
    stretches = {
        entry.filename.partition("/")[2]: range(entry.header_offset, end)
        for entry, end in zip(entries, ends, strict=True)
    }
    if len(stretches["data.pkl"]) > _MOST_INDEX_BYTES:
        raise ValueError("its index is too large")
    index = archive.read(entries[0].filename.partition("/")[0] + "/data.pkl")
    state = _TensorsOnly(index, stretches).load()
    return {
        name.removeprefix("module."): tensor
        for name, tensor in state.get("state_dict", state).items()
        if isinstance(tensor, Tensor)
    }


class _TensorsOnly(pickle.Unpickler):
    """A pickle runs code only through the names that it looks up, and this imports none."""

    def __init__(self, index: bytes, stretches: Mapping[str, range]) -> None:
        super().__init__(io.BytesIO(index))
        self._stretches = stretches

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        # New functions each time, as a pickle can set the attributes of what it is given.
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda storage, offset, shape, steps, *_: _placed(storage, offset, shape, steps)
        if (module, name) == ("torch._utils", "_rebuild_parameter"):
            return lambda tensor, *_: tensor
        if module == "torch" and name.endswith("Storage"):
            return _STORAGES.get(name.removesuffix("Storage"), name)
        raise pickle.UnpicklingError(f"it calls {module}.{name}")

    def persistent_load(self, saved: Any) -> tuple[str, range]:
        _, kind, key, *_ = saved
        return kind, self._stretches[f"data/{key}"]


def _placed(
    storage: tuple[str, range], offset: int, shape: tuple[int, ...], steps: tuple[int, ...]
) -> Tensor:
    kind, stretch = storage
    for axis, (length, step) in enumerate(zip(shape, steps, strict=True)):
        if offset < 0 or (length > 1 and step != math.prod(shape[axis + 1 :])):
            raise ValueError("a tensor is not contiguous")
    return Tensor(kind, tuple(shape), stretch, offset * np.dtype(_FLOATS.get(kind)).itemsize)

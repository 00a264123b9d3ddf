"""From the path of a DINOv2 checkpoint or an ONNX file to the record that a model keeps."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from leafset.errors import EncoderError
from leafset.features.encoders.own import unusable
from leafset.features.encoders.own.checkpoint import read_transformer
from leafset.features.encoders.own.configs import read_json, stated_patches
from leafset.features.encoders.own.finding import sha256_of
from leafset.features.encoders.own.onnx_files import external_files, read_picture_network
from leafset.features.encoders.own.precision import with_safe_arithmetic
from leafset.features.encoders.own.spec import MAX_FILES, OwnEncoder, WeightsFile

INDEX = ".safetensors.index.json"
# An export comes before the checkpoint beside it, which need not be DINOv2.
_USUAL_NAMES = ("model.onnx", "model.safetensors", "model" + INDEX, "onnx/model.onnx")
_PICKLES = (".pt", ".pth", ".bin", ".ckpt", ".tar", ".pkl")
_PICKLE = (
    "this is a PyTorch pickle, which could run any code and is never opened. If you trust it, "
    "convert it: `state = torch.load(FILE, 'cpu', weights_only=False)`, then "
    "`safetensors.torch.save_file(state.get('state_dict', state), 'model.safetensors')`"
)


def pin_encoder(given: Path) -> OwnEncoder:
    """Checks that the weights run, and hashes them. Raises EncoderError."""
    with reading(given):
        path = _chosen_in(given) if given.is_dir() else given
        _check_kind(path)
        folder = recorded_folder(path)
        if path.suffix.lower() == ".onnx":
            names = [path.name, *external_files(path)]
            files, paths = hashed(path, names), [path.parent / name for name in names]
            network = read_picture_network(files, paths)
            return OwnEncoder(files, network, folder)
        names = shards(path) if path.name.endswith(INDEX) else [path.name]
        files, paths = hashed(path, names), [path.parent / name for name in names]
        transformer = read_transformer(paths)
        patches = stated_patches(paths[0], transformer.patch_side)
        return with_safe_arithmetic(OwnEncoder(files, transformer, folder, trained_patches=patches))


@contextmanager
def reading(given: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        where = error.filename or given
        raise EncoderError("encoder_missing", f"cannot read {where} ({error.strerror})") from error


def recorded_folder(path: Path) -> str:
    return os.fsencode(path.parent.resolve()).decode(errors="replace")


def _chosen_in(folder: Path) -> Path:
    for name in _USUAL_NAMES:
        if (folder / name).exists():
            return folder / name
    # A Mac leaves a hidden twin beside each file that it copies.
    files = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    for endings in ((".onnx",), (INDEX,), (".safetensors",)):
        found = [path for path in files if path.name.lower().endswith(endings)]
        if len(found) > 1:
            names = ", ".join(path.name for path in found)
            raise unusable(folder, f"it holds several encoders ({names}); give one of the files")
        if found:
            return found[0]
    for path in files:
        if path.suffix.lower() in _PICKLES:
            raise unusable(path, _PICKLE)
    raise unusable(folder, "it holds no .safetensors or .onnx file")


def _check_kind(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith(b"version https://git-lfs"):
        raise unusable(path, "this is only Git LFS's pointer to the weights; run `git lfs pull`")
    if path.suffix.lower() in _PICKLES or start.startswith(b"PK\x03\x04"):
        raise unusable(path, _PICKLE)


def shards(index: Path) -> list[str]:
    places = read_json(index).get("weight_map")
    if not isinstance(places, dict) or not places:
        raise unusable(index, "it has no weight_map")
    return sorted(set(map(str, places.values())))


def hashed(main: Path, names: list[str]) -> tuple[WeightsFile, ...]:
    if len(names) > MAX_FILES:
        raise unusable(main, f"its weights are in over {MAX_FILES} files; save them as one")
    files = []
    for name in names:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise unusable(main, f"it refers to {name}, which is outside its folder")
        path = main.parent / name
        if not (size := path.stat().st_size):
            raise unusable(path, "the file is empty")
        files.append(WeightsFile(name, sha256_of(path), size))
    return tuple(files)

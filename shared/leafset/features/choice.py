"""From the encoder that a user names to the extractor that a model pins."""

import os
import re
from pathlib import Path

from leafset.features.encoders.own.spec import REPOSITORY_NAME
from leafset.features.encoders.towers.published import REPOSITORIES
from leafset.features.spec import ENCODER_NAMES, ExtractorSpec, spec_for
from leafset.options import RecipeName, invalid_option

_ON_HUB = re.compile(rf"hf:({REPOSITORY_NAME})(?:@([\w./-]+))?", re.ASCII)


def chosen_spec(recipe: RecipeName, encoder: str | os.PathLike[str] | None) -> ExtractorSpec:
    """`encoder` is a name, or a repository or a path, whose weights are tried and hashed.

    Raises OptionError or EncoderError.
    """
    if encoder is None or (isinstance(encoder, str) and encoder in ENCODER_NAMES):
        return spec_for(recipe, encoder)
    named = encoder if isinstance(encoder, str) else ""
    on_hub = _ON_HUB.fullmatch(f"hf:{REPOSITORIES[named]}" if named in REPOSITORIES else named)
    path = Path(os.path.expanduser(encoder))  # noqa: PTH111 (Path's own raises for `~name`)
    if not on_hub and not (encoder and os.path.lexists(path)):
        names = ", ".join([*ENCODER_NAMES, *REPOSITORIES])
        allowed = f"{names}, hf:OWNER/NAME, or a file or folder of weights that exists"
        raise invalid_option("encoder", allowed, os.fspath(encoder))
    # A recipe that takes no encoder is refused before anything is downloaded.
    spec_for(recipe, "small")
    # Imported here, so that `paper` never loads ONNX.
    from leafset.features.encoders.pinning import pin_path, pin_repository

    return spec_for(recipe, pin_repository(*on_hub.groups("main")) if on_hub else pin_path(path))

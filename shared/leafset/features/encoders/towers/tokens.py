"""From a text to the numbers of its tokens, as each family's makers did it."""

import html
import lzma
from collections.abc import Callable
from functools import partial
from importlib.resources import files

import ftfy
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

from leafset.errors import EncoderError
from leafset.features.encoders.own import unusable
from leafset.features.encoders.own.finding import find_file_of
from leafset.features.encoders.own.spec import OwnEncoder, Towers
from leafset.features.encoders.towers.configs import TOKENIZER

_WORD_END = "</w>"
_WORDS = r"'(?:s|t|re|ve|m|ll|d)|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"


def tokenizer_of(encoder: OwnEncoder, context: int) -> Callable[[str], list[int]]:
    """It gives up to `context` tokens. The tower's embedding is that of the last."""
    assert isinstance(encoder.network, Towers)
    if encoder.network.text.family == "openclip":
        return partial(_clip_tokens, _clip_tokenizer(), context)
    if (file := encoder.files[-1]).name != TOKENIZER:
        cause = f"{encoder.title} reads no names, as there was no {TOKENIZER} beside it"
        raise EncoderError("encoder_unusable", cause)
    path, padding = find_file_of(encoder, file), encoder.network.padding
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # The library's errors have no class of their own.
        raise unusable(path, f"this is not a tokenizer ({error})") from error
    if (number := tokenizer.token_to_id(padding)) is None:
        raise unusable(path, f"it lacks the token {padding}")
    tokenizer.enable_truncation(context)
    # Every token of SigLIP attends to the padding, so none of that can be skipped or shared.
    tokenizer.enable_padding(pad_id=number, pad_token=padding, length=context)
    return lambda text: tokenizer.encode(text.lower()).ids


def _clip_tokens(tokenizer: Tokenizer, context: int, text: str) -> list[int]:
    """Without padding, as no token of OpenCLIP attends to those after it."""
    cleaned = " ".join(html.unescape(html.unescape(ftfy.fix_text(text))).split()).lower()
    start = tokenizer.get_vocab_size(with_added_tokens=False)
    return [start, *tokenizer.encode(cleaned).ids[: context - 2], start + 1]


def _clip_tokenizer() -> Tokenizer:
    """OpenCLIP uses CLIP's vocabulary, whatever files lie beside a checkpoint."""
    lines = lzma.decompress(files(__package__).joinpath("clip_merges.txt.xz").read_bytes())
    merges = [(first, second) for first, second in map(str.split, lines.decode().splitlines())]
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    pieces = [*letters, *(letter + _WORD_END for letter in letters), *map("".join, merges)]
    numbers = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.BPE(numbers, merges, end_of_word_suffix=_WORD_END))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_WORDS), "removed", invert=True),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    return tokenizer

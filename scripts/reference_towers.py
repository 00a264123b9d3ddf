"""Saves tiny random SigLIP and OpenCLIP checkpoints, and what their own libraries make of them.

uv run --group bench python -m scripts.reference_towers tests/leafset/features/checkpoints
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import safetensors.torch
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from scripts.reference_checkpoints import randomised

TEXTS = [
    "a photo of Quercus robur, a plant.",
    "St John’s wort, Hypericum × inodorum 'Elstead'",
    "  Isoëtes   lacustris &amp; \uff21\uff23\uff25\uff32\tsp. 1753 ",
    "Гинкго 銀杏 🌿 it's Fragaria ×ananassa (Weston) Duchesne",
    "",
    "very " * 100 + "long",
]
_TINY = {"layers": 2, "mlp_ratio": 2}
_OF_OPEN_CLIP: dict[str, Any] = {
    "embed_dim": 8,
    "vision_cfg": {"image_size": 32, "patch_size": 8, "width": 32, "head_width": 16, **_TINY},
    "text_cfg": {"context_length": 77, "vocab_size": 49408, "width": 4, "heads": 2, **_TINY},
}
_OF_SIGLIP = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}


def save_open_clip(folder: Path, model: Any, config: dict[str, Any], name: str) -> None:
    """In the layout of OpenCLIP's repositories on the hub."""
    folder.mkdir(parents=True, exist_ok=True)
    colours = {"mean": open_clip.OPENAI_DATASET_MEAN, "std": open_clip.OPENAI_DATASET_STD}
    stated = {"model_cfg": config, "preprocess_cfg": colours}
    (folder / "open_clip_config.json").write_text(json.dumps(stated, indent=2) + "\n")
    save = torch.save if name.endswith(".bin") else safetensors.torch.save_file
    save(model.state_dict(), folder / name)


def of_open_clip(folder: Path, images: list[Image.Image], texts: list[str]) -> tuple[Any, Any]:
    """The embeddings, with the network, preprocessing and tokenizer that OpenCLIP finds there."""
    model, preprocess = open_clip.create_model_from_pretrained(f"local-dir:{folder}")
    tokens = open_clip.get_tokenizer(f"local-dir:{folder}")(texts)
    pixels = torch.stack([preprocess(image) for image in images])
    model.eval()
    return model.encode_image(pixels, True).numpy(), model.encode_text(tokens, True).numpy()


def of_siglip(folder: Path | str, images: list[Image.Image], texts: list[str]) -> tuple[Any, Any]:
    model = transformers.SiglipModel.from_pretrained(folder).eval()
    processor = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(
        [text.lower() for text in texts],
        padding="max_length",
        truncation=True,
        max_length=model.config.text_config.max_position_embeddings,
        return_tensors="pt",
    )
    output = model(tokens.input_ids, processor(images, return_tensors="pt").pixel_values)
    return output.image_embeds.numpy(), output.text_embeds.numpy()


def save_siglip(folder: Path) -> None:
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    trainer = trainers.BpeTrainer(vocab_size=100, special_tokens=["<unk>", "<eos>", "<pad>"])
    tokenizer.train_from_iterator([text.lower() for text in TEXTS], trainer)
    tokenizer.post_processor = processors.TemplateProcessing("$A <eos>", None, [("<eos>", 1)])
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>")
    wrapped.save_pretrained(folder)
    config = transformers.SiglipConfig(
        text_config=_OF_SIGLIP | {"vocab_size": 100, "bos_token_id": None, "eos_token_id": 1},
        # As in the largest SigLIP, the patches leave a rim.
        vision_config=_OF_SIGLIP | {"image_size": 34, "patch_size": 8},
    )
    randomised(transformers.SiglipModel(config)).save_pretrained(folder)
    size = {"height": 34, "width": 34}
    transformers.SiglipImageProcessor(size=size, resample=2).save_pretrained(folder)


def main() -> None:
    folder = Path(sys.argv[1])
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    image = np.random.default_rng(0).integers(256, size=(48, 72, 3), dtype=np.uint8)
    save_siglip(folder / "siglip")
    model = randomised(open_clip.CLIP(**_OF_OPEN_CLIP))
    for name, values in model.named_parameters():
        values += "ln_" in name and name.endswith("weight")
    # Few values, so that the table of words packs into little space.
    model.token_embedding.weight.copy_(model.token_embedding.weight[torch.arange(49408) % 97])
    model.half()
    save_open_clip(folder / "openclip", model, _OF_OPEN_CLIP, "open_clip_pytorch_model.bin")
    expected = {"image": image, "texts": np.array(TEXTS)}
    expected["clip_tokens"] = open_clip.get_tokenizer("ViT-B-16")(TEXTS).numpy()
    for name, embedded in (("siglip", of_siglip), ("openclip", of_open_clip)):
        both = embedded(folder / name, [Image.fromarray(image)], TEXTS)
        expected[f"{name}_image"], expected[f"{name}_texts"] = both
    np.savez_compressed(folder / "embeddings.npz", allow_pickle=False, **expected)


if __name__ == "__main__":
    main()

"""Export of a base model's tokenizer.json."""

import json
import shutil
from pathlib import Path


def export_tokenizer(source_path: Path, output_path: Path) -> None:
    """Copy the tokenizer at `source_path`, ensuring that no input text is encoded as a special token.

    A Unigram model matches "[SEP]" as an ordinary vocabulary entry, whatever the encoding options are. Each
    such entry is prefixed with a space, which never occurs after pre-tokenization. Token ids do not change.
    """
    definition = json.loads(source_path.read_bytes())
    if definition["model"].get("type") != "Unigram":
        shutil.copyfile(source_path, output_path)
        return
    special_tokens = {token["content"] for token in definition["added_tokens"]}
    definition["added_tokens"] = []
    definition["model"]["vocab"] = [
        (f" {token}" if token in special_tokens else token, score)
        for token, score in definition["model"]["vocab"]
    ]
    output_path.write_text(json.dumps(definition, separators=(",", ":")), encoding="utf-8")

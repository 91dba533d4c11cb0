"""Write the packaged table of CEFR word levels: python -m training.build_word_levels DATA_DIRECTORY."""

import argparse
import json
from pathlib import Path

from tutor_cli.text.tokenization import fold_word
from tutor_cli.text.word_levels import LEVEL_NAMES, WORD_LEVELS_PATH


def main() -> None:
    """Write each spelling in `words/cefrj.jsonl` with the lowest level of its parts of speech."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    source_path = parser.parse_args().data_directory / "words" / "cefrj.jsonl"
    levels: dict[str, str] = {}
    for line in source_path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        for spelling in row["word"].split("/"):
            word = fold_word(spelling.strip())
            levels[word] = min(row["level"], levels.get(word, LEVEL_NAMES[-1]))
    lines = [f"{word}\t{level}\n" for word, level in sorted(levels.items()) if word]
    WORD_LEVELS_PATH.write_text("".join(lines), encoding="utf-8")
    print(f"Wrote {len(lines)} words to {WORD_LEVELS_PATH}")


if __name__ == "__main__":
    main()

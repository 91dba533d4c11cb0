"""Reading levels, and the rule for moving between them."""

MIN_LEVEL = 1
MAX_LEVEL = 3
LEVEL_UP_THRESHOLD = 0.8
LEVEL_DOWN_THRESHOLD = 0.5


def adjust_level(level: int, fraction_correct: float) -> int:
    """Return the level to read next, after answering `fraction_correct` of the questions at `level`."""
    if fraction_correct >= LEVEL_UP_THRESHOLD:
        return min(level + 1, MAX_LEVEL)
    if fraction_correct < LEVEL_DOWN_THRESHOLD:
        return max(level - 1, MIN_LEVEL)
    return level

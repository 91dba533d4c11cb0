"""Exception classes. Raise them with `from`, so that `--verbose` can show the cause."""


class TutorError(Exception):
    """An error that the user can correct. Its message is one sentence, which is displayed as it is."""


class ModelError(TutorError):
    """A model cannot be downloaded, built, verified or loaded."""


class StorageError(TutorError):
    """The records, a transcript or a results file cannot be read or written."""


class LessonParseError(TutorError):
    """A lesson is invalid. The message completes a sentence that starts with the file's name."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line

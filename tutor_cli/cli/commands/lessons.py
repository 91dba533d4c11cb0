"""`tutor lessons`."""

from tutor_cli.cli.options import Json


def list_lessons(json: Json = False) -> None:
    """List the bundled and imported lessons."""
    from tutor_cli.cli.output import print_error, print_json, print_table
    from tutor_cli.lesson_io.library import load_library

    header = ("name", "title", "level", "topic", "questions")
    rows = [
        (name, lesson.title, lesson.level, lesson.topic, len(lesson.questions))
        for name, lesson in load_library(print_error).items()
    ]
    if json:
        for row in rows:
            print_json(dict(zip(header, row, strict=True)))
    else:
        print_table(
            [name.title() for name in header],
            [["" if cell is None else cell for cell in row] for row in rows],
        )

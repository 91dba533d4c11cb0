"""`tutor import`."""

from pathlib import Path
from typing import Annotated

import typer

from tutor_cli.cli.options import Device, Force, KeyFile, PassageFile, resolve_input_name
from tutor_cli.cli.streams import is_interactive


def import_lesson(
    file: Annotated[str | None, typer.Argument(help="A text or a worksheet; - for standard input.")] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="LESSON.md", help="Where to write it; by default, your library."
        ),
    ] = None,
    passage: PassageFile = None,
    key: KeyFile = None,
    force: Force = False,
    device: Device = "auto",
) -> None:
    """Write an editable lesson, with drafted questions if the file has none."""
    from functools import cache

    from tutor_cli.cli.output import print_error, print_output
    from tutor_cli.file_io import check_overwrite, write_text
    from tutor_cli.lesson_io.library import get_lesson_name, get_output_paths, import_lessons
    from tutor_cli.lesson_io.loader import CompanionFiles, summarize_lesson
    from tutor_cli.lesson_io.markdown_writer import format_markdown
    from tutor_cli.services.import_editor import ImportEditor
    from tutor_cli.services.model_setup import load_backends

    input_name = resolve_input_name(file)
    found_results = import_lessons(input_name, CompanionFiles(passage, key))
    has_questions = all(result.lesson.questions for result in found_results)
    get_backends = cache(lambda: load_backends(device, print_error, quiet=has_questions))
    editor = ImportEditor(found_results, get_backends)
    written_paths: list[Path] = []

    def check_output_paths() -> list[Path]:
        paths = get_output_paths(input_name, editor.get_results(), output)
        for path in paths:
            check_overwrite(path, force or path in written_paths)
        return paths

    def save_lessons() -> None:
        for result, path in zip(editor.get_results(), check_output_paths(), strict=True):
            write_text(path, format_markdown(result.lesson), create_parents=not output)
            written_paths.append(path)

    check_output_paths()
    if is_interactive():
        from tutor_cli.cli.full_screen import run_import_app

        get_backends()  # it can print, so it must precede the screen
        if not run_import_app(editor, save_lessons):
            print_error("The import was cancelled.")
            return
        found_results = editor.get_results()
    else:
        editor.complete_lessons()
        save_lessons()
    results = editor.get_results()
    for found, result, path in zip(found_results, results, written_paths[-len(results) :], strict=True):
        print_output(f"Found “{found.lesson.title}”: {summarize_lesson(found.lesson)}.")
        for line in result.left_out:
            print_error(f"Left out: {line}")
        for note in result.notes:
            print_error(note)
        questions = result.lesson.questions
        if not found.lesson.questions and not is_interactive():
            print_error(f"Drafted {len(questions)} questions. Please read them before a class does.")
        if suggestion_count := sum(bool(question.suggested_answers) for question in questions):
            print_error(
                f"Suggested answers: {suggestion_count}. Each marks nothing until you change its "
                "'Unconfirmed answer' to 'Answer'."
            )
        study_argument = path if output else get_lesson_name(path)
        print_output(f'Wrote {path}. Study it with: tutor study "{study_argument}"')

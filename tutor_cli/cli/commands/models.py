"""`tutor models`."""

from pathlib import Path
from typing import Annotated

import typer

from tutor_cli.cli.options import Force

_BYTES_PER_MEGABYTE = 1e6

models_app = typer.Typer(help="Set up the models.", no_args_is_help=True, rich_markup_mode=None)


@models_app.command("install")
def run_install(
    source: Annotated[
        Path | None, typer.Option("--from", metavar="PATH", help="A pack, or a folder of base weights.")
    ] = None,
    wordnet: Annotated[
        Path | None, typer.Option("--wordnet", metavar="FOLDER", help="A folder of WordNet's files.")
    ] = None,
) -> None:
    """Download the base weights and build the models."""
    from rich.console import Console
    from rich.progress import Progress

    from tutor_cli.cli.output import print_error, print_output
    from tutor_cli.models.manifest import are_models_installed
    from tutor_cli.paths import get_models_directory
    from tutor_cli.services.model_setup import format_download_size, install_models

    if not source and not are_models_installed():
        print_error(
            f"Fetching four models from huggingface.co: {format_download_size()}, less what is cached."
        )
    console = Console(stderr=True)
    printed_descriptions: set[str] = set()
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress_bar:
        task_id = progress_bar.add_task("Checking", total=1)

        def report_progress(description: str, fraction: float) -> None:
            """Update the progress bar or, without a terminal, print each new `description` once."""
            progress_bar.update(task_id, description=description, completed=fraction)
            if not console.is_terminal and description not in printed_descriptions:
                printed_descriptions.add(description)
                print_error(description)

        warning = install_models(report_progress, source, wordnet)
    if warning:
        print_error(warning)
    print_output(f"The models are ready in {get_models_directory()}.")


@models_app.command("pack")
def run_pack(
    file: Annotated[Path, typer.Argument(help="Where to write the pack.")] = Path("tutor-models.zip"),
    force: Force = False,
) -> None:
    """Write the models as one file, for 'tutor models install --from' on an offline machine."""
    from tutor_cli.cli.output import print_error, print_output
    from tutor_cli.file_io import check_overwrite
    from tutor_cli.models.setup.archive import write_archive
    from tutor_cli.models.wordnet import get_wordnet_path, read_notice

    check_overwrite(file, force)
    write_archive(file)
    if get_wordnet_path().is_file() and not read_notice():
        print_error(
            "The dictionary has no licence notice, so it was left out: 'tutor models install' rebuilds it."
        )
    print_output(f"Wrote {file} ({file.stat().st_size / _BYTES_PER_MEGABYTE:.0f} MB).")

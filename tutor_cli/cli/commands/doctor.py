"""`tutor doctor`."""

import typer

from tutor_cli.cli.options import CHECK_FAILED_EXIT_CODE, Device, Json

_LABEL_WIDTH_CELLS = 18


def run_doctor(json: Json = False, device: Device = "auto") -> None:
    """Check the models and the records, and name any repair. Exits 1 if one is needed."""
    from dataclasses import asdict

    from tutor_cli.cli.output import print_json, print_output
    from tutor_cli.services.diagnostics import run_diagnostics

    needs_repair = False
    for result in run_diagnostics(device):
        line = f"{result.part}:".ljust(_LABEL_WIDTH_CELLS) + result.state
        if result.repair:
            needs_repair = True
            line += f". {result.repair}"
        if json:
            print_json(asdict(result))
        else:
            print_output(line)
    if needs_repair:
        raise typer.Exit(CHECK_FAILED_EXIT_CODE)

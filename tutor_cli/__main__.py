"""The entry point for `python -m tutor_cli`."""

from tutor_cli.cli import main

main()

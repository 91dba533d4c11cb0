"""`tutor review`."""

from tutor_cli.cli.authentication import authenticate_teacher
from tutor_cli.cli.options import Device, Pin, Plain
from tutor_cli.cli.streams import is_interactive

_QUIT_KEY = "q"


def run_review(plain: Plain = False, pin: Pin = None, device: Device = "auto") -> None:
    """Teach the tutor: rule on doubtful answers, name kinds of line, and rate brainstorm replies."""
    from tutor_cli.cli.frontends import read_input_lines
    from tutor_cli.cli.output import print_error, print_output
    from tutor_cli.presentation.report_text import format_review
    from tutor_cli.services.model_setup import load_backends
    from tutor_cli.services.review_queue import ReviewQueue

    authenticate_teacher(pin)
    queue = ReviewQueue(load_backends(device, print_error))
    if is_interactive() and not plain and queue.items:
        from tutor_cli.cli.full_screen import run_review_app

        run_review_app(queue)
        return
    keys = read_input_lines()
    while True:
        print_output("\n".join(["", *format_review(queue.get_view())]))
        if not queue.items:
            return
        key = next(keys, _QUIT_KEY).strip().lower()
        if key == _QUIT_KEY:
            return
        queue.handle_key(key)

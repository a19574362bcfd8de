"""What the entry points of the lab, the demo and the benchmark share."""

import subprocess
import sys
from collections.abc import Callable
from typing import NoReturn

from .host import LabError

INTERRUPTED_STATUS = 130


def exit_after(name: str, main: Callable[[], int | None]) -> NoReturn:
    """Exits with main's status. An expected failure is one line, not a traceback."""
    try:
        sys.exit(main())
    except (LabError, OSError, subprocess.SubprocessError) as error:
        sys.exit(f"{name}: {error}")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_STATUS)

"""The job that `wattmark run` measures. It owns the load, so that the GPU is not seen as shared."""

import json
import subprocess
import sys
import time

from .load import running_load
from .step import sleep_until


def main() -> None:
    """Takes wattmark's path, then the phases as JSON, then the load's command."""
    wattmark, phases, *command = sys.argv[1:]
    with running_load(command) as load:
        for name, is_loaded, seconds in json.loads(phases):
            end = time.monotonic() + seconds
            subprocess.run([wattmark, "mark", name], check=True)
            load.switch(is_loaded)
            sleep_until(end)

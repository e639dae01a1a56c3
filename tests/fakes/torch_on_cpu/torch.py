"""Imports the real PyTorch, and makes a CPU build of it pass for the stand-in's first GPU.

Only what a CPU build lacks is replaced: the "cuda" device, pinned memory, events and the card's
properties. Every conversion, product and copy is PyTorch's own.
"""

import importlib
import inspect
import os
import sys
import time
from types import SimpleNamespace

sys.path.remove(os.path.dirname(__file__))
del sys.modules["torch"]
# An import gives whatever it finds in sys.modules afterwards, which is now the real one.
torch = importlib.import_module("torch")
RealEvent = torch.cuda.Event


def on_cpu(make):
    def made(*arguments, **options):
        if options.get("device") == "cuda":
            options["device"] = "cpu"
        if options.get("pin_memory"):
            options["pin_memory"] = False
        return make(*arguments, **options)

    return made


def check_call(method, *arguments, **options):
    """The real class cannot be made without CUDA, but its signatures are there."""
    inspect.signature(getattr(RealEvent, method)).bind(None, *arguments, **options)


class Event:
    def __init__(self, **options):
        check_call("__new__", **options)

    def record(self):
        check_call("record")
        self.time = time.perf_counter()

    def synchronize(self):
        check_call("synchronize")

    def elapsed_time(self, end):
        check_call("elapsed_time", end)
        return (end.time - self.time) * 1000


torch.rand, torch.ones = on_cpu(torch.rand), on_cpu(torch.ones)
torch.cuda.Event = Event
torch.cuda.is_available = lambda: True
torch.cuda.get_device_properties = lambda _: SimpleNamespace(
    name="a CPU", uuid="8932f930-0000-4000-8000-000000000000"
)

"""NVML through ctypes, with every call timed. Nothing here changes a setting."""

from __future__ import annotations

import ctypes
import os
import struct
import time
from typing import Any, NamedTuple

from .step import StepFailed

# What can be polled, by its name in a recording.
COUNTER = "nvmlDeviceGetTotalEnergyConsumption"
POWER_USAGE = "nvmlDeviceGetPowerUsage"
FIELD_185 = "field185"
FIELD_186 = "field186"
SHORT_NAMES = {
    COUNTER: "counter",
    POWER_USAGE: "power_usage",
    FIELD_185: FIELD_185,
    FIELD_186: FIELD_186,
}

FUNCTION_NOT_FOUND = 13
UNKNOWN_ERROR = 999
# How struct reads a field's value, for each nvmlValueType_t.
VALUE_FORMATS = dict(enumerate("dIQQqiH"))


class FieldValue(ctypes.Structure):
    _fields_ = [
        ("id", ctypes.c_uint),
        ("scope", ctypes.c_uint),
        ("time", ctypes.c_int64),
        ("latency", ctypes.c_int64),
        ("type", ctypes.c_uint),
        ("status", ctypes.c_uint),
        ("value", ctypes.c_ubyte * 8),
    ]


class Call(NamedTuple):
    began: float  # On time.monotonic().
    duration: float
    code: int
    value: int | None = None

    @property
    def middle(self) -> float:
        return self.began + self.duration / 2


class Card(NamedTuple):
    number: int  # As nvidia-smi gives it.
    handle: ctypes.c_void_p
    uuid: str
    name: str


class Nvml:
    def __init__(self) -> None:
        try:
            self.library = ctypes.CDLL("libnvidia-ml.so.1")
        except OSError as error:
            raise StepFailed(f"NVML cannot be loaded: {error}") from None
        self.init = self.call("nvmlInit_v2")
        if self.init.code != 0:
            raise StepFailed(f"nvmlInit gave NVML error {self.init.code}. Check nvidia-smi")
        count = ctypes.c_uint()
        self.call("nvmlDeviceGetCount_v2", ctypes.byref(count))
        self.cards: list[Card] = []
        for number in range(count.value):
            handle = ctypes.c_void_p()
            if self.call("nvmlDeviceGetHandleByIndex_v2", number, ctypes.byref(handle)).code == 0:
                uuid = self.text("nvmlDeviceGetUUID", handle)
                self.cards.append(
                    Card(number, handle, uuid, self.text("nvmlDeviceGetName", handle))
                )
        if not self.cards:
            raise StepFailed("NVML can open no GPU. Check nvidia-smi")
        # The card that is measured must be one that the load runs on.
        first = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")[0].strip()
        visible = (c for c in self.cards if first == str(c.number) or c.uuid.startswith(first))
        self.card = next(visible, self.cards[0])

    def call(self, name: str, *arguments: Any) -> Call:
        function = getattr(self.library, name, None)
        began = time.monotonic()
        code = FUNCTION_NOT_FOUND if function is None else function(*arguments)
        return Call(began, time.monotonic() - began, code)

    def text(self, name: str, *arguments: Any) -> str:
        buffer = ctypes.create_string_buffer(97)
        self.call(name, *arguments, buffer, len(buffer) - 1)
        return buffer.value.decode(errors="replace")

    def read(self, source: str, card: Card | None = None) -> Call:
        """The value is in millijoules or milliwatts, and None if the call failed."""
        handle = (card or self.card).handle
        if source.startswith("field"):
            return self.read_field(handle, int(source.removeprefix("field")))
        number = ctypes.c_uint64() if source == COUNTER else ctypes.c_uint()
        call = self.call(source, handle, ctypes.byref(number))
        return call if call.code != 0 else call._replace(value=number.value)

    def read_field(self, handle: ctypes.c_void_p, number: int) -> Call:
        # A field that the driver passes over must not read as a success.
        field = FieldValue(id=number, status=UNKNOWN_ERROR)
        call = self.call("nvmlDeviceGetFieldValues", handle, 1, ctypes.byref(field))
        if call.code != 0 or field.status != 0 or field.type not in VALUE_FORMATS:
            return call._replace(code=call.code or field.status or UNKNOWN_ERROR)
        (value,) = struct.unpack_from(VALUE_FORMATS[field.type], bytes(field.value))
        return call._replace(value=round(value))

"""Where models run. torch takes a second to import, so it is asked only on a machine that may have a GPU."""

import os
import re
import shutil
import sys
from functools import cache
from logging import getLogger
from pathlib import Path

from ..errors import PasaError

AUTO, CPU = "auto", "cpu"
_DEVICE = re.compile(r"auto|cpu|mps|(cuda|xpu)(:\d+)?")
_GPU_FILES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/dri")


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def may_have_gpu() -> bool:
    has_driver = shutil.which("nvidia-smi") or any(Path(file).exists() for file in _GPU_FILES)
    return bool(has_driver) or sys.platform == "darwin" or on_zero_gpu()


def check_device(device: object) -> None:
    if device is not None and not (isinstance(device, str) and _DEVICE.fullmatch(device)):
        raise PasaError(f"The device must be auto, cpu, cuda, cuda:N, xpu or mps, not {device!r:.40}.")


@cache
def _fault(device: str) -> str | None:
    """Why it cannot compute. An old card counts as available although torch has no kernels for it."""
    import torch

    try:
        torch.ones(2, device=device).cumsum(0).tolist()
    except (RuntimeError, AssertionError, ImportError) as error:
        return str(error).strip().partition("\n")[0][:120]
    return None


@cache
def _best_device() -> str:
    if not may_have_gpu():
        return CPU
    import torch

    if on_zero_gpu():  # it lends its card only later
        return "cuda" if torch.cuda.is_available() else CPU
    if not (found := torch.accelerator.current_accelerator(check_available=True)):
        return CPU
    if fault := _fault(found.type):
        getLogger("pasa").warning("Using the CPU, as this build of torch cannot use the GPU: %s", fault)
        return CPU
    return found.type


def choose_device(wanted: str | None = None) -> str:
    """The one that is asked for, here or in `PASA_DEVICE`; or else a GPU that works, or the CPU."""
    wanted = wanted or os.environ.get("PASA_DEVICE") or AUTO
    check_device(wanted)
    if wanted == AUTO:
        return _best_device()
    if wanted != CPU and (fault := _fault(wanted)):
        raise PasaError(f"The device {wanted} cannot be used ({fault}). Choose another, such as cpu.")
    return wanted

"""The one error that callers need to catch."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class PasaError(ValueError):
    """Bad input or a missing resource. The message is one line, fit to show to a user, and never holds a key."""


@contextmanager
def resources_explained() -> Iterator[None]:
    """Turn a full disk or exhausted memory into advice."""
    try:
        yield
    except (OSError, MemoryError, RuntimeError) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "No space left" in str(error):
            raise PasaError("The disk is full. Free some space; HF_HOME moves the models to another disk.") from error
        if isinstance(error, MemoryError) or any(sign in str(error) for sign in ("out of memory", "allocate memory")):
            raise PasaError("There is too little memory. Close other programs or choose a smaller model.") from error
        raise

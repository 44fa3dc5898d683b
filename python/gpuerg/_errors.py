class Error(RuntimeError):
    """A failure of the library or a driver. Bad arguments raise ValueError instead."""


class NotFoundError(Error, LookupError):
    """There is no such device, architecture or label."""


class NoSensorError(Error):
    """The request needs a sensor, and none can be read."""


class ForkedError(Error):
    """The object was made before fork(), and belongs to the parent."""


class BudgetRefusedError(Error):
    """The work would not fit what is left of the budget, and has not run."""


# By the values of erg_status, which never change.
_TYPES: dict[int, type[Exception]] = {
    1: ValueError,
    2: MemoryError,
    3: NotFoundError,
    6: NotFoundError,
    7: NoSensorError,
    17: ForkedError,
    19: BudgetRefusedError,
}


def type_of(status: int) -> type[Exception]:
    """What the extension raises for a status."""
    return _TYPES.get(status, Error)

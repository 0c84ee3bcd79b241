"""The errors that only the service raises. The learners' own are in `analogizer.errors`."""

from analogizer.errors import AnalogizerError


class NotFound(AnalogizerError):
    """No dataset, model, version, alias, job or row has that name."""

    code = "not_found"


class Conflict(AnalogizerError):
    """The request is at odds with what is stored, such as deleting a version that is live."""

    code = "conflict"


class QueueFull(AnalogizerError):
    """Too many fits are waiting."""

    code = "queue_full"


class StoreUnreachable(AnalogizerError):
    """The database or the file store does not answer."""

    code = "store_unreachable"


class DiskFull(AnalogizerError):
    """There is no room for the write."""

    code = "disk_full"

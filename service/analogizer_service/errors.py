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


class OutOfMemory(AnalogizerError):
    """A fit needed more memory than the trainer could give it."""

    code = "out_of_memory"


class Interrupted(AnalogizerError):
    """A fit was given up, because its trainer died under it too many times."""

    code = "interrupted"


class Unauthorized(AnalogizerError):
    """The request has no key, or one that the server does not know."""

    code = "unauthorized"


class Forbidden(AnalogizerError):
    """The predict key was used for something other than a prediction."""

    code = "forbidden"


class ForeignHost(Forbidden):
    """The Host header names a host that this server does not answer for."""

    code = "foreign_host"


class CrossSite(Forbidden):
    """A browser sent the request on behalf of another site."""

    code = "cross_site"


class MethodNotAllowed(AnalogizerError):
    """The route exists, but not for this method."""

    code = "method_not_allowed"


class BadRequest(AnalogizerError):
    """The request is not valid HTTP."""

    code = "bad_request"


class TooSlow(AnalogizerError):
    """The client stopped sending in the middle of a request."""

    code = "request_timeout"


class Busy(AnalogizerError):
    """Too many uploads and other long requests are under way."""

    code = "busy"


class Internal(AnalogizerError):
    """A fault of the server's own. The log has its traceback."""

    code = "internal_error"


class CannotStart(AnalogizerError):
    """A setting or the machine keeps a command from starting. Never sent to a client."""

    code = "cannot_start"

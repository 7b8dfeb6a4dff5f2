"""The one exception that users see."""

from typing import Any


class KernvetError(Exception):
    """The job could not be done. The message says why, in words meant for the user.

    The fields say where, if the cause has a place. Of several causes they give the first.
    """

    def __init__(
        self,
        message: str,
        path: str | None = None,
        line: int | None = None,
        column: int | None = None,
        op: str | None = None,
    ) -> None:
        super().__init__(message)
        self.path, self.line, self.column, self.op = path, line, column, op

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls the constructor with the message, which subclasses do not take.
        return Exception.__new__, (type(self), *self.args), vars(self)


def op_error(
    job: str, op: str, reason: object, path: str, line: int | None, column: int | None
) -> KernvetError:
    message = f"{path}:{line}:{column}: cannot {job} '{op}': {reason}"
    return KernvetError(message, path, line, column, op)

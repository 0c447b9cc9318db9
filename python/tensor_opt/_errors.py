"""The exceptions that are TensorOpt's own."""


class CompileError(ValueError):
    """A program is wrong or is not supported, or its arguments break a shape assertion.

    `line` and `column` count from 1 in the program's text. They are None if the error has no place.
    """

    __module__ = "tensor_opt"

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message)
        self.line = line
        self.column = column


class ExecutionError(RuntimeError):
    """A running program reported a failure, such as a check that did not hold."""

    __module__ = "tensor_opt"

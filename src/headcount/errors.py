"""The errors that a user can fix."""


class HeadcountError(Exception):
    """A mistake in input or set-up. The message is one line that names the cause and the fix."""


class UnreadablePhotoError(HeadcountError):
    """One file cannot be decoded. Commands that take many photos name it and go on."""


def first_line(error: BaseException | str) -> str:
    """The gist of another library's error, short enough for a one-line message."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)

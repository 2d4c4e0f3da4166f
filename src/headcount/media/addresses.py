"""Stream addresses, and keeping their passwords out of everything that we show."""

import re
from urllib.parse import quote

_SCHEME = re.compile(r".*?\w\w:/+", re.DOTALL)
_PLACE_WITH_PARAMETER = re.compile(r"(?:^|@)([\w.-]+(?::\d+)?/[^@]*=.*)", re.DOTALL)
# Some cameras take the password in the path or the query.
_SECRET = re.compile(r"(pass(word|wd)?|pwd?|token|key|secret|auth|sig(nature)?)=[^&;]*", re.IGNORECASE)


def is_stream(location: str) -> bool:
    return location.lower().startswith(("rtsp://", "rtsps://"))


def without_password(address: str) -> str:
    scheme, _, place = _split(address)
    if not scheme or scheme.endswith(("s3://", "models:/", "runs:/")):
        return address
    return scheme + _SECRET.sub(r"\1=***", place)


def with_secrets_as(address: str, variable: str) -> str:
    """With `${variable}` for its password, and others like it for the secrets in its path or query."""
    scheme, login, place = _split(address)

    def hidden(secret: str, name: str) -> str:
        return secret if re.fullmatch(r"(\$\{\w+\})?", secret) else f"${{{name}}}"

    def parameter(found: re.Match[str]) -> str:
        is_the_password = found[1].lower().startswith("p") and not login
        name = variable if is_the_password else f"{variable}_{found[1].upper()}"
        return f"{found[1]}={hidden(found[0].partition('=')[2], name)}"

    user, colon, password = login.removesuffix("@").partition(":")
    return (
        scheme
        + (f"{user}{colon}{hidden(password, variable)}@" if login else "")
        + _SECRET.sub(parameter, place)
    )


def with_login_escaped(address: str) -> str:
    """A / or # in a password would otherwise make a part of it the host's name."""
    scheme, login, place = _split(address)
    return scheme.lower() + (f"{quote(login, safe=':%')}@" if login else "") + place


def _split(address: str) -> tuple[str, str, str]:
    """The scheme, the login and the rest.

    Users type passwords as they are, so the login runs to the last @ that is not in a parameter.
    """
    scheme = match[0] if (match := _SCHEME.match(address)) else ""
    rest = address.removeprefix(scheme)
    if place := _PLACE_WITH_PARAMETER.search(rest):
        return scheme, rest[: place.start()], place[1]
    login, _, after = rest.rpartition("@")
    return scheme, login, after

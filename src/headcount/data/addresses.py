"""Stream addresses, and keeping their passwords out of everything that we show."""

import re
from urllib.parse import quote

# Up to the last @, since users type passwords that hold / # and @ as they are.
_LOGIN = re.compile(r"(\w+:/+)(.*)@", re.DOTALL)
# Some cameras take it in the path or the query.
_SECRET = re.compile(r"(pass(word|wd)?|pwd?|token|key|secret|auth|sig(nature)?)=[^&;]*", re.IGNORECASE)


def is_stream(location: str) -> bool:
    return location.lower().startswith(("rtsp://", "rtsps://"))


def without_password(address: str) -> str:
    if not re.search(r"\w\w:/", address) or address.startswith(("s3://", "models:/", "runs:/")):
        return address
    return _LOGIN.sub(r"\1", _SECRET.sub(r"\1=***", address))


def with_login_escaped(address: str) -> str:
    """A / or # in a password would otherwise make a part of it the host's name."""
    scheme, _, rest = address.partition("://")
    login, at, place = rest.rpartition("@")
    if "=" in login.partition("/")[2]:  # The @ is in a query.
        return address
    return f"{scheme.lower()}://{quote(login, safe=':%')}{at}{place}"

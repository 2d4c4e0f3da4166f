"""Events as HTTP requests."""

import requests

from headcount.errors import HeadcountError
from headcount.media.addresses import with_login_escaped
from headcount.monitoring.events import Event


class Webhook:
    """No message quotes its address, any part of which may be a secret."""

    def __init__(self, address: str) -> None:
        self._address = with_login_escaped(address)
        try:
            requests.Session().get_adapter(str(requests.Request("POST", self._address).prepare().url))
        except ValueError:
            raise HeadcountError("--webhook takes an address such as https://example.com/hook") from None

    def send(self, event: Event) -> None:
        try:
            # A redirect would turn the POST into a GET, and the event would pass for sent.
            answer = requests.post(self._address, json=event.to_json(), timeout=10, allow_redirects=False)
        except requests.RequestException as error:
            raise ConnectionError(type(error).__name__) from None
        if answer.status_code >= 300:
            raise ConnectionError(f"it answers {answer.status_code}")

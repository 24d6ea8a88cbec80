"""The base map that a page offers."""

from typing import NamedTuple, Self

from .._support.wording import ParameterError

# OpenStreetMap's own server asks for a Referer, which a page opened from disk does not send.
_DEFAULT = "OpenTopoMap"
_DEFAULT_FINEST = 13  # Its finer tiles are reported to be blank, so these are enlarged.


class Tiles(NamedTuple):
    provider: str
    url: str
    attribution: str = ""  # HTML, and never the user's
    finest: int = 19  # zoom level

    @classmethod
    def default(cls) -> Self:
        return cls.named(_DEFAULT)._replace(finest=_DEFAULT_FINEST)

    @classmethod
    def named(cls, name: str) -> Self:
        """From a provider that xyzservices knows, or an address."""
        from urllib.parse import urlsplit

        from xyzservices import providers

        address = urlsplit(name)
        if address.scheme in ("http", "https") and all(f"{{{c}}}" in name.lower() for c in "xyz"):
            return cls(address.hostname or name, name)
        try:
            provider = providers.query_name(name)
            url = provider.build_url()  # It refuses a provider that needs a key.
        except ValueError:
            raise ParameterError(
                "tiles",
                "must be a provider that needs no key, such as Esri.WorldStreetMap, or an address "
                f"with {{z}}, {{x}} and {{y}}; got {name!r}",
            ) from None
        return cls(provider.name, url, provider.html_attribution, provider.get("max_zoom", 19))

"""Classification of download failures: whether to retry, and what to tell the user."""

import ssl
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

import httpx2

from tutor_cli.models.setup.staging import describe_write_error

_TRANSIENT_CLIENT_STATUS_CODES = (httpx2.codes.REQUEST_TIMEOUT, httpx2.codes.TOO_MANY_REQUESTS)


class DownloadError(Exception):
    """A failed download. The message is a clause that states the cause and the remedy."""


class ChecksumError(DownloadError):
    def __init__(self) -> None:
        super().__init__("the file arrived corrupt twice (SHA-256 mismatch); try again later")


class UnexpectedContentError(DownloadError):
    def __init__(self) -> None:
        super().__init__("a web page arrived instead of the file; check for a sign-in page or a web filter")


def is_transient(error: httpx2.HTTPError) -> bool:
    """Return whether repeating the request may succeed."""
    if isinstance(error, httpx2.HTTPStatusError):
        return error.response.status_code in _TRANSIENT_CLIENT_STATUS_CODES or error.response.is_server_error
    if _is_certificate_error(error):
        return False
    transient_types = (httpx2.TimeoutException, httpx2.NetworkError, httpx2.RemoteProtocolError)
    return isinstance(error, (*transient_types, httpx2.ProxyError))


def describe_download_error(error: Exception, url: str, output_directory: Path) -> str:
    """Return the cause of `error` and its remedy. Proxy URLs are omitted, since they may hold passwords."""
    if isinstance(error, OSError):
        return describe_write_error(error, output_directory)
    if isinstance(error, httpx2.InvalidURL | httpx2.UnsupportedProtocol):
        return "the URL is invalid; check HF_ENDPOINT"
    if isinstance(error, httpx2.RequestError | httpx2.HTTPStatusError):
        url = str(error.request.url)  # after redirects, so that the message names the host that failed
    host = urlsplit(url).hostname
    if isinstance(error, httpx2.HTTPStatusError):
        return _describe_status(error.response.status_code, host)
    if _is_certificate_error(error):
        return f"the TLS certificate of {host} is not trusted; check the clock, or set SSL_CERT_FILE"
    if isinstance(error, httpx2.ProxyError):
        return f"the proxy refused the connection to {host} ({error}); check HTTPS_PROXY"
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        if _uses_proxy(url):
            return "the proxy cannot be reached; check HTTPS_PROXY and the system's proxy settings"
        return f"{host} cannot be reached; check the network connection"
    return f"the connection to {host} was interrupted ({type(error).__name__}); try again to resume"


def _describe_status(status_code: int, host: str | None) -> str:
    if status_code == httpx2.codes.PROXY_AUTHENTICATION_REQUIRED:
        return "the proxy requires a user name and password (HTTP 407); add them to HTTPS_PROXY"
    if status_code == httpx2.codes.TOO_MANY_REQUESTS:
        return f"{host} is limiting requests from this address (HTTP 429); try again in a few minutes"
    if httpx2.codes.is_server_error(status_code):
        return f"{host} has a server error (HTTP {status_code}); try again later"
    return f"{host} or a web filter refused the request (HTTP {status_code})"


def _is_certificate_error(error: BaseException | None) -> bool:
    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            return True
        error = error.__cause__ or error.__context__
    return False


def _uses_proxy(url: str) -> bool:
    parts = urlsplit(url)
    proxies = urllib.request.getproxies()
    is_configured = parts.scheme in proxies or "all" in proxies
    return is_configured and not urllib.request.proxy_bypass(parts.netloc)

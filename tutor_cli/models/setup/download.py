"""Resumable HTTP download of a file whose SHA-256 is known."""

import logging
import os
import re
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import httpx2
from filelock import FileLock
from huggingface_hub import constants, is_offline_mode

from tutor_cli.models.manifest import compute_sha256
from tutor_cli.models.setup.download_errors import (
    ChecksumError,
    DownloadError,
    UnexpectedContentError,
    describe_download_error,
    is_transient,
)

logger = logging.getLogger(__name__)

RETRY_DELAYS_SECONDS = (1, 2, 4, 8, 16, 32)
MAX_RETRY_DELAY_SECONDS = 300  # the length of the hub's rate limit window
_TIMEOUT = httpx2.Timeout(max(20, constants.HF_HUB_DOWNLOAD_TIMEOUT), connect=10)


@dataclass(frozen=True)
class RemoteFile:
    url: str
    sha256: str
    max_bytes: int
    partial_path: Path  # constant across runs, so that each run resumes the previous one


def download_file(
    remote: RemoteFile,
    output_path: Path,
    on_progress: Callable[[int], None],
    on_retry: Callable[[float], None],
) -> None:
    """Download `remote` to `output_path` atomically, or raise `DownloadError`.

    `on_progress` receives a byte count that never decreases. `on_retry` receives each delay in seconds.
    """
    if is_offline_mode():
        raise DownloadError("offline mode is on; unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE")
    try:
        remote.partial_path.parent.mkdir(parents=True, exist_ok=True)
        output_path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(remote.partial_path.with_suffix(".lock")), _create_client() as client:
            if output_path.is_file() and compute_sha256(output_path) == remote.sha256:
                return  # another process finished it while this one waited for the lock
            _check_free_space(remote)
            _Transfer(client, remote, on_progress).run_with_retries(on_retry)
            remote.partial_path.replace(output_path)
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
        reason = describe_download_error(error, remote.url, remote.partial_path.parent)
        raise DownloadError(reason) from error


def _create_client() -> httpx2.Client:
    try:
        # Byte ranges refer to the encoded body, so compression is declined.
        return httpx2.Client(follow_redirects=True, timeout=_TIMEOUT, headers={"Accept-Encoding": "identity"})
    except (ImportError, ValueError, httpx2.InvalidURL) as error:  # a SOCKS or malformed proxy URL
        raise DownloadError(
            "the proxy setting is not supported; set HTTPS_PROXY and ALL_PROXY to an http:// URL"
        ) from error
    except OSError as error:
        raise DownloadError("the TLS certificates cannot be loaded; check SSL_CERT_FILE") from error


def _get_partial_size(remote: RemoteFile) -> int:
    return remote.partial_path.stat().st_size if remote.partial_path.exists() else 0


def _check_free_space(remote: RemoteFile) -> None:
    directory = remote.partial_path.parent
    required_bytes = remote.max_bytes - _get_partial_size(remote)
    free_bytes = shutil.disk_usage(directory).free
    if free_bytes < required_bytes:
        raise DownloadError(
            f"the disk is full: {directory} has {free_bytes / 1e6:.0f} MB free, "
            f"and the file needs {required_bytes / 1e6:.0f} MB"
        )


def _get_requested_delay(error: Exception) -> int:
    """Return the delay in seconds that the server requested in `Retry-After` or `RateLimit`, or 0."""
    if not isinstance(error, httpx2.HTTPStatusError):
        return 0
    headers = error.response.headers
    match = re.fullmatch(r"(\d{1,9})", headers.get("Retry-After", ""))
    if not match:
        match = re.search(r"\br=0;\s*t=(\d{1,9})", headers.get("RateLimit", ""))
    return min(int(match[1]), MAX_RETRY_DELAY_SECONDS) if match else 0


class _Transfer:
    def __init__(self, client: httpx2.Client, remote: RemoteFile, on_progress: Callable[[int], None]) -> None:
        self._client = client
        self._remote = remote
        self._on_progress = on_progress
        self._peak_bytes = 0
        self._has_response = False

    def run_with_retries(self, on_retry: Callable[[float], None]) -> None:
        """Complete and verify the partial file. A request that receives new bytes resets the retry count."""
        retry_count = 0
        checksum_failed = False
        while True:
            previous_peak_bytes = self._peak_bytes
            try:
                self._complete_partial_file()
                return
            except ChecksumError:
                if checksum_failed:
                    raise
                checksum_failed = True  # the resumed prefix may have been corrupt, so restart once
            except httpx2.HTTPError as error:
                if self._peak_bytes > previous_peak_bytes:
                    retry_count = 0
                # A host that has never responded gets one retry, so that no network is reported quickly.
                max_retries = len(RETRY_DELAYS_SECONDS) if self._has_response else 1
                if not is_transient(error) or retry_count >= max_retries:
                    raise
                delay = max(RETRY_DELAYS_SECONDS[retry_count], _get_requested_delay(error))
                retry_count += 1
                logger.info("Retrying the download in %d s after %s", delay, type(error).__name__)
                on_retry(delay)
                time.sleep(delay)

    def _complete_partial_file(self) -> None:
        offset = _get_partial_size(self._remote)
        self._report_progress(offset)
        if offset < self._remote.max_bytes:
            self._request_remainder(offset)
        if compute_sha256(self._remote.partial_path) != self._remote.sha256:
            self._remote.partial_path.unlink()
            raise ChecksumError

    def _request_remainder(self, offset: int) -> None:
        headers = {"Range": f"bytes={offset}-"} if offset else {}
        with self._client.stream("GET", self._remote.url, headers=headers) as response:
            self._has_response = True
            if offset and response.status_code == httpx2.codes.RANGE_NOT_SATISFIABLE:
                return  # nothing remains; the checksum decides whether the file is complete
            response.raise_for_status()
            if response.headers.get("Content-Type", "").startswith("text/html"):
                raise UnexpectedContentError  # raised before opening the file, to keep the received prefix
            if response.status_code != httpx2.codes.PARTIAL_CONTENT:
                offset = 0  # the server ignored the Range header
            with self._remote.partial_path.open("ab" if offset else "wb") as file:
                for chunk in response.iter_bytes():
                    offset += file.write(chunk)
                    self._report_progress(offset)
                    if offset > self._remote.max_bytes:
                        break
                file.flush()
                os.fsync(file.fileno())

    def _report_progress(self, byte_count: int) -> None:
        self._peak_bytes = min(max(self._peak_bytes, byte_count), self._remote.max_bytes)
        self._on_progress(self._peak_bytes)

"""Installation of the models and the dictionary from an HTTP server on loopback."""

import errno
import os
import random
import re
import shutil
import socket
import sqlite3
import ssl
import sys
import tarfile
import zipfile
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import httpx2
import pytest
from huggingface_hub import constants
from hypothesis import example, given
from hypothesis import strategies as st

from tests.loopback_server import Fault, LoopbackServer
from tutor_cli.errors import TutorError
from tutor_cli.models.manifest import ModelFile, compute_sha256, load_model_specs
from tutor_cli.models.setup import download, wordnet_install
from tutor_cli.models.setup import installer as install
from tutor_cli.models.setup.archive import write_archive
from tutor_cli.models.setup.checksums import BUILT_FILE_NAMES, write_receipt
from tutor_cli.models.setup.download_errors import describe_download_error, is_transient
from tutor_cli.models.setup.installer import build_models
from tutor_cli.models.setup.sources import download_from_hub, find_in_cache
from tutor_cli.models.setup.wordnet_build import REQUIRED_FILES, build_database
from tutor_cli.models.setup.wordnet_install import install_dictionary
from tutor_cli.models.wordnet import (
    NOTICE_FILE_NAME,
    get_wordnet_path,
    is_wordnet_complete,
    lookup_senses,
    read_notice,
)
from tutor_cli.paths import get_models_directory
from tutor_cli.services.model_setup import install_models, load_backends

CONTENT = random.Random(0).randbytes(300_000)
LESSON = """# The gate

Nadia left the gate open on Tuesday. The goat pushed into the bakery and ate three buns.

## Questions
1. What did the goat eat?
   Answer: three buns
"""
NOTICE = "A test licence.\n\nKeep it with every copy.\n"
HEADER = "  1 A test licence.  \n  2   \n  3 Keep it with every copy.  \n"
WORDNET_FILES = dict.fromkeys(REQUIRED_FILES, HEADER) | {
    "index.noun": f"{HEADER}word n 2 0 2 1 00000200 00000100\n",
    "data.noun": f"{HEADER}00000100 10 n 01 word 0 000 | a promise\n00000200 10 n 01 word 0 000 | a unit of speech\n",
    "index.sense": "word%1:10:00:: 00000200 1 117\nword%1:10:01:: 00000100 2 3\n",
}
# Runs the real command. Only the sources of the dictionary differ, since they have no environment variable.
LAUNCHER = """
import sys
from tutor_cli.cli import main
from tutor_cli.models.setup import wordnet_install

wordnet_install.SYSTEM_DIRECTORIES = ()
wordnet_install.ARCHIVE_URL = sys.argv.pop(1)
wordnet_install.ARCHIVE_SHA256 = sys.argv.pop(1)
main()
"""


@pytest.fixture(scope="session")
def base_files(installed_models):
    """Map each base file's URL path to its copy in the download cache."""
    return {
        f"/{model_spec.repository}/resolve/{model_spec.revision}/{file.name}": (
            find_in_cache(model_spec, file) or download_from_hub(model_spec, file, lambda _: None)
        )
        for model_spec in load_model_specs().values()
        for file in model_spec.files
    }


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Direct all downloads to a server on loopback, with an empty download cache and no proxy."""
    for name in list(os.environ):
        if name.startswith("HF_") or name.lower().endswith("_proxy") or name == "TRANSFORMERS_OFFLINE":
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(wordnet_install, "SYSTEM_DIRECTORIES", ())
    archive_path = tmp_path / "served.tar.gz"
    with tarfile.open(archive_path, "w:gz") as archive:
        archive.add(write_wordnet_files(tmp_path / "served"), "dict")
    with LoopbackServer() as server:
        server.files["/wordnet.tar.gz"] = archive_path
        monkeypatch.setattr(wordnet_install, "ARCHIVE_URL", f"{server.url}/wordnet.tar.gz")
        monkeypatch.setattr(wordnet_install, "ARCHIVE_SHA256", compute_sha256(archive_path))
        set_endpoint(monkeypatch, server.url)
        yield server


@pytest.fixture
def delays(monkeypatch):
    """Record each retry delay instead of sleeping."""
    recorded_delays = []
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=recorded_delays.append))
    return recorded_delays


@pytest.fixture
def model_spec(server, delays, tmp_path):
    """Return a model spec with one small file, which `server` serves."""
    path = tmp_path / "served.bin"
    path.write_bytes(CONTENT)
    file = ModelFile("model.safetensors", len(CONTENT), compute_sha256(path))
    model_spec = replace(load_model_specs()["embedder"], files=(file,))
    server.files[f"/{model_spec.repository}/resolve/{model_spec.revision}/{file.name}"] = path
    return model_spec


@pytest.fixture
def refusing_address():
    """Return a loopback address that is reserved by this test and accepts no connection."""
    with socket.socket() as reserved_socket:
        reserved_socket.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved_socket.getsockname()[1]}"


def set_endpoint(monkeypatch, url):
    monkeypatch.setenv("HF_ENDPOINT", url)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
    )


def write_wordnet_files(directory, files=WORDNET_FILES):
    directory.mkdir()
    for name, text in files.items():
        (directory / name).write_text(text)
    return directory


def omit_file(name):
    return {other_name: text for other_name, text in WORDNET_FILES.items() if other_name != name}


def download_model_file(model_spec, on_progress=lambda _: None):
    return download_from_hub(model_spec, model_spec.files[0], on_progress)


def get_partial_sizes(directory):
    return [path.stat().st_size for path in directory.rglob("*.incomplete")]


def install_without_progress(*arguments, **keywords):
    install_dictionary(lambda _: None, *arguments, **keywords)


def get_sense_counts():
    return [sense.count for sense in lookup_senses("word")]


def execute_on_dictionary(script):
    with closing(sqlite3.connect(get_wordnet_path())) as connection:
        connection.executescript(script)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pty module")
def test_first_start_resumes_the_download_and_finishes_a_lesson_in_a_terminal(
    base_files, server, tutor, tmp_path
):
    from tests.pseudo_terminal import PseudoTerminal

    server.files |= base_files
    cache_directory = tmp_path / "cache"
    environment = os.environ | {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(cache_directory)}
    environment["HF_HUB_DOWNLOAD_TIMEOUT"] = "600"  # so that the stalled transfer lasts until the quit
    command = [sys.executable, "-c", LAUNCHER, wordnet_install.ARCHIVE_URL, wordnet_install.ARCHIVE_SHA256]

    server.faults = [Fault(disconnect_after=60_000_000, stall=True)]
    with PseudoTerminal(command, environment) as terminal:
        terminal.wait_for_text("Download them")
        terminal.send_keys("\r")
        terminal.wait_for_text("Downloading the generator")
        terminal.wait_until(lambda: sum(get_partial_sizes(cache_directory)) > 50_000_000, "a partial file")
        terminal.send_keys("\x11")  # Ctrl+Q
        assert terminal.wait_for_exit() == 0
    (partial_size,) = get_partial_sizes(cache_directory)

    server.faults = [Fault(429), Fault(disconnect_after=30_000_000), Fault(503)]
    lesson_path = tmp_path / "gate.md"
    lesson_path.write_text(LESSON)
    with PseudoTerminal([*command, "study", lesson_path, "--student", "Ana"], environment) as terminal:
        terminal.wait_for_text("Download them")
        terminal.send_keys("\r")
        terminal.wait_for_text("What did the goat eat?")
        terminal.wait_for_text("The models are ready")
        terminal.send_keys("it ate three buns\r")
        terminal.wait_for_text("1 of 1 done")
        terminal.send_keys("i like buns too\r")  # the reply to the chat question
        terminal.wait_for_text("That's the end")
        terminal.send_keys("\x11")
        assert terminal.wait_for_exit() == 0
        percentages = [int(number) for number in re.findall(r"[█░] (\d+)%", terminal.get_text())]

    assert percentages == sorted(percentages) and len(set(percentages)) > 3
    assert server.offsets[:5] == [0, partial_size, partial_size, *[partial_size + 30_000_000] * 2]
    assert not get_partial_sizes(tmp_path) and not (get_models_directory() / "unfinished").exists()
    assert tutor("doctor", "--device", "cpu").stdout.count("on CPUExecutionProvider") == 4
    assert get_sense_counts() == [117, 3]
    shutil.rmtree(cache_directory)  # pytest retains temporary directories, and these hold 1.3 GB
    shutil.rmtree(get_models_directory())


@pytest.mark.parametrize(
    ("faults", "expected_offsets", "expected_delays"),
    [
        ([Fault(429), Fault(500), Fault(503), Fault(408)], [0] * 5, [1, 2, 4, 8]),
        ([Fault(429, {"Retry-After": "40"})], [0, 0], [40]),
        ([Fault(429, {"RateLimit": '"resolvers";r=0;t=55'})], [0, 0], [55]),
        ([Fault(429, {"Retry-After": "86400"}), Fault(429, {"Retry-After": "soon"})], [0] * 3, [300, 2]),
        ([Fault(disconnect_after=10_000)] * 9, list(range(0, 100_000, 10_000)), [1] * 9),
        ([Fault(disconnect_after=200_000), Fault(ignore_range=True)], [0, 200_000], [1]),
        ([Fault(disconnect_after=200_000, corrupt=True)], [0, 200_000, 0], [1]),
    ],
    ids=[
        "statuses",
        "retry-after",
        "rate-limit",
        "delay-bounds",
        "disconnects",
        "no-range",
        "corrupt-prefix",
    ],
)
def test_download_recovers_with_monotonic_progress(
    server, model_spec, delays, tmp_path, faults, expected_offsets, expected_delays
):
    server.faults = list(faults)
    byte_counts = []
    path = download_model_file(model_spec, byte_counts.append)
    assert path.read_bytes() == CONTENT
    assert find_in_cache(model_spec, model_spec.files[0]) == path
    assert (server.offsets, delays) == (expected_offsets, expected_delays)
    assert byte_counts == sorted(byte_counts) and byte_counts[-1] == len(CONTENT)
    assert not get_partial_sizes(tmp_path)


def test_download_resumes_after_a_read_timeout(server, model_spec, monkeypatch):
    monkeypatch.setattr(download, "_TIMEOUT", httpx2.Timeout(10, read=1))
    server.faults = [Fault(disconnect_after=1000, stall=True)]
    assert download_model_file(model_spec).read_bytes() == CONTENT
    assert server.offsets[-1] == 1000


def test_download_replaces_a_corrupt_cached_file(model_spec):
    download_model_file(model_spec).write_bytes(bytes(len(CONTENT)))
    assert find_in_cache(model_spec, model_spec.files[0]) is None
    assert download_model_file(model_spec).read_bytes() == CONTENT


def test_interrupted_install_keeps_one_partial_file_and_installs_nothing(
    server, model_spec, tmp_path, monkeypatch
):
    def interrupt_at_retry(description, _):
        if description.startswith("Retrying"):
            raise KeyboardInterrupt

    monkeypatch.setattr(install, "load_model_specs", lambda: {model_spec.role: model_spec})
    server.faults = [Fault(disconnect_after=1000)] * 3
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            build_models(interrupt_at_retry)
    assert get_partial_sizes(tmp_path) == [3000]
    assert [path.name for path in get_models_directory().iterdir() if path.suffix != ".lock"] == []


@pytest.mark.parametrize(
    ("fault", "expected_message", "expected_request_count"),
    [
        (Fault(429), "limiting requests", 7),
        (Fault(502), r"server error \(HTTP 502\)", 7),
        (Fault(403), r"refused the request \(HTTP 403\)", 1),
        (Fault(407), "proxy requires a user name", 1),
        (Fault(200, {"Content-Type": "text/html; charset=utf-8"}), "sign-in page", 1),
        (Fault(disconnect_after=0), "interrupted", 7),
        (Fault(corrupt=True), "corrupt", 2),
    ],
)
def test_persistent_failure_names_its_cause(
    server, model_spec, fault, expected_message, expected_request_count
):
    server.faults = [fault] * 20
    with pytest.raises(TutorError, match=expected_message):
        download_model_file(model_spec)
    assert len(server.offsets) == expected_request_count
    assert find_in_cache(model_spec, model_spec.files[0]) is None


def test_no_network_is_reported_after_one_retry(model_spec, delays, refusing_address, monkeypatch):
    set_endpoint(monkeypatch, f"http://{refusing_address}")
    with pytest.raises(TutorError, match="cannot be reached; check the network"):
        download_model_file(model_spec)
    assert delays == [1]


@pytest.mark.parametrize(
    ("proxy_url", "expected_message"),
    [
        ("http://ana:secret@{refusing}", "the proxy cannot be reached"),
        ("http://ana:secret@{server}", "the proxy refused .*407"),
        ("gopher://ana:secret@{refusing}", "the proxy setting is not supported"),
    ],
)
def test_proxy_failure_is_reported_without_the_password(
    server, model_spec, refusing_address, monkeypatch, proxy_url, expected_message
):
    set_endpoint(monkeypatch, f"https://{refusing_address}")
    monkeypatch.delenv("no_proxy")
    server_address = server.url.removeprefix("http://")
    monkeypatch.setenv("https_proxy", proxy_url.format(refusing=refusing_address, server=server_address))
    with pytest.raises(TutorError, match=expected_message) as raised:
        download_model_file(model_spec)
    assert "secret" not in str(raised.value)


def test_untrusted_certificate_is_named_and_not_retried(tmp_path):
    url = "https://127.0.0.1/model"
    error = httpx2.ConnectError("handshake failed", request=httpx2.Request("GET", url))
    error.__cause__ = ssl.SSLCertVerificationError()
    assert not is_transient(error)
    assert "certificate" in describe_download_error(error, url, tmp_path)


def test_offline_mode_sends_no_request(server, model_spec, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(TutorError, match="unset HF_HUB_OFFLINE"):
        download_model_file(model_spec)
    with pytest.raises(TutorError, match="unset HF_HUB_OFFLINE"):
        install_without_progress()
    assert not server.offsets


def test_full_disk_is_reported_before_the_download(server, model_spec, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(TutorError, match="the disk is full"):
        download_model_file(model_spec)
    assert not server.offsets


@pytest.mark.parametrize(
    "failing_function", ["setup.download.os.fsync", "setup.installer.merge_lora_weights"]
)
def test_full_disk_is_reported_while_writing(model_spec, monkeypatch, failing_function):
    def raise_no_space(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(install, "load_model_specs", lambda: {model_spec.role: model_spec})
    monkeypatch.setattr(f"tutor_cli.models.{failing_function}", raise_no_space)
    with pytest.raises(TutorError, match="the disk is full"):
        build_models(lambda *_: None)
    assert not (get_models_directory() / "unfinished").exists()


def test_wordnet_download_resumes_and_keeps_counts_and_notice(server, delays):
    server.faults = [Fault(disconnect_after=100), Fault(503)]
    install_without_progress()
    assert server.offsets == [0, 100, 100]
    assert get_sense_counts() == [117, 3]
    assert read_notice() == (get_models_directory() / NOTICE_FILE_NAME).read_text() == NOTICE
    install_without_progress()
    assert len(server.offsets) == 3


def test_failed_wordnet_download_is_a_warning_and_the_next_install_resumes(server, delays, monkeypatch):
    monkeypatch.setattr(install, "load_model_specs", dict)
    server.faults = [Fault(disconnect_after=100)] + [Fault(disconnect_after=0)] * 6
    assert "interrupted" in install_models(lambda *_: None)
    assert install_models(lambda *_: None) is None
    assert server.offsets[-1] == 100 and is_wordnet_complete()


def test_sense_counts_fall_back_to_cntlist_without_a_sense_index(tmp_path):
    files = omit_file("index.sense") | {"cntlist.rev": "word%1:10:00:: 1 9\n"}
    install_without_progress(write_wordnet_files(tmp_path / "debian", files))
    assert get_sense_counts() == [9, 0]


def test_local_copy_without_counts_is_used_only_if_the_download_fails(server, tmp_path, monkeypatch):
    directory = write_wordnet_files(tmp_path / "system", omit_file("index.sense"))
    monkeypatch.setattr(wordnet_install, "SYSTEM_DIRECTORIES", [directory])
    server.faults = [Fault(404)]
    install_without_progress()
    assert get_sense_counts() == [0, 0]
    install_without_progress()
    assert get_sense_counts() == [117, 3]


@pytest.mark.parametrize("script", ["UPDATE senses SET count = 0", "DROP TABLE notice"])
def test_incomplete_dictionary_is_kept_until_it_can_be_rebuilt(server, monkeypatch, script):
    monkeypatch.setattr(install, "load_model_specs", dict)
    install_without_progress()
    execute_on_dictionary(script)
    server.faults = [Fault(404)]
    assert install_models(lambda *_: None) is None
    assert lookup_senses("word") and not is_wordnet_complete()
    install_models(lambda *_: None)
    assert is_wordnet_complete()


def test_startup_rebuilds_a_dictionary_without_notice_from_local_files_only(server, tmp_path, monkeypatch):
    install_without_progress(tmp_path / "served")
    execute_on_dictionary("DROP TABLE notice; UPDATE senses SET count = 0")
    load_backends("cpu", lambda _: None)
    assert get_sense_counts() == [0, 0] and not server.offsets
    monkeypatch.setattr(wordnet_install, "SYSTEM_DIRECTORIES", [tmp_path / "served"])
    load_backends("cpu", lambda _: None)
    assert is_wordnet_complete()


@pytest.mark.parametrize(
    ("changed_files", "expected_message"),
    [
        ({"data.noun": "00000100 10 n 01 word 0 000 | x\n"}, "licence notice"),
        ({"index.sense": "a%9 1 1"}, "malformed"),
    ],
)
def test_invalid_wordnet_files_leave_the_dictionary_unchanged(tmp_path, changed_files, expected_message):
    install_without_progress(write_wordnet_files(tmp_path / "valid"))
    with pytest.raises(TutorError, match=expected_message):
        install_without_progress(write_wordnet_files(tmp_path / "invalid", WORDNET_FILES | changed_files))
    assert is_wordnet_complete()


@given(
    st.sampled_from(sorted(WORDNET_FILES)),
    st.lists(st.sampled_from(["word", "%", "1", "9" * 30, " ", " | ", "\n"])),
)
@example("index.noun", [])
def test_wordnet_parser_keeps_the_notice_and_raises_only_value_error(name, tokens):
    files = {other_name: text.encode() for other_name, text in WORDNET_FILES.items()}
    if tokens:
        files[name] += f"x{''.join(tokens)}".encode()
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            build_database(connection, files)
        except ValueError:
            assert tokens, "only an appended record may be rejected"
        else:
            assert connection.execute("SELECT count(*) FROM senses").fetchone()[0] >= 2
        assert connection.execute("SELECT text FROM notice").fetchall() == [(NOTICE,)]


def test_pack_includes_the_dictionary_only_with_its_notice(server, tutor, tmp_path, monkeypatch):
    for model_spec in load_model_specs().values():
        model_spec.directory.mkdir(parents=True)
        for name in BUILT_FILE_NAMES:
            (model_spec.directory / name).write_text(name)
        write_receipt(model_spec.directory, {})
    install_without_progress()
    write_archive(pack_path := tmp_path / "pack.zip")
    with zipfile.ZipFile(pack_path) as archive:
        assert archive.read(NOTICE_FILE_NAME).decode() == NOTICE

    monkeypatch.setenv("TUTOR_MODELS", str(tmp_path / "offline"))
    assert install_models(lambda *_: None, pack_path) is None
    assert (get_models_directory() / NOTICE_FILE_NAME).read_text() == NOTICE

    execute_on_dictionary("DROP TABLE notice")
    assert "no licence notice" in tutor("models", "pack", pack_path, "--force").stderr
    with zipfile.ZipFile(pack_path) as archive:
        assert not [name for name in archive.namelist() if "wordnet" in name]

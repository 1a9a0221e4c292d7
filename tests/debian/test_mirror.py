import pytest
from pysequoia import Cert

from coosca.debian import mirror as mirror_module
from coosca.debian.mirror import KEYS, Mirror
from coosca.debian.starter import fetch_starter
from coosca.errors import CooscaError
from coosca.tools.cache import cache_root
from tests.debian.archive import INDEX, RELEASE, new_key

HELLO = "pool/hello_1+b1.deb"
FAULTS = {
    "cut short": lambda data: data[: len(data) // 2],
    "a flipped bit": lambda data: data[:70] + bytes([data[70] ^ 1]) + data[71:],
    "a page to sign in on": lambda data: b"<html>Sign in</html>".ljust(len(data)),
    "endless": lambda data: data + bytes(11 << 20),
    "empty": lambda data: b"",
    "busy": lambda data: 503,
    "no answer": lambda data: None,
}


def fetch_hello(mirror):
    (path,) = mirror.download([mirror.archive.packages["hello"]]).values()
    return path


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("path", [RELEASE, INDEX, HELLO])
class TestBrokenDownloads:
    def test_one_is_fetched_again(self, path, fault, server, mirror, capfd):
        server.faults[path] = [FAULTS[fault]]
        assert fetch_hello(mirror).read_bytes() == server.archive.files[HELLO]
        assert server.asked.count(path) == 2
        assert f"Fetching {path} again" in capfd.readouterr().err

    def test_one_that_stays_broken_is_never_used(self, path, fault, server, mirror, keys):
        server.faults[path] = 4 * [FAULTS[fault]]
        with pytest.raises(CooscaError, match=f"Cannot fetch {server.url}/{path[:10]}.*--mirror"):
            fetch_hello(mirror)
        kept = {file.read_bytes() for file in cache_root().rglob("file")}
        assert kept <= {server.archive.files[INDEX]}
        assert fetch_hello(Mirror(keys=keys)).read_bytes() == server.archive.files[HELLO]


def test_a_file_is_fetched_once_unless_the_cache_damages_it(server, mirror):
    path = fetch_hello(mirror)
    fetch_hello(mirror)
    assert server.asked.count(HELLO) == 1
    path.write_bytes(path.read_bytes()[::-1])
    assert fetch_hello(mirror).read_bytes() == server.archive.files[HELLO]


def test_only_debians_keys_are_trusted_by_default(server):
    assert {key.fingerprint.upper() for key in Cert.split_file(str(KEYS))} == {
        "41587F7DB8C774BCCF131416762F67A0B2C39DE4",
        "04B54C3CDCA79751B16BC6B5225629DF75B188BD",
    }
    with pytest.raises(CooscaError, match="no good signature by Debian's keys"):
        fetch_hello(Mirror())
    assert set(server.asked) == {RELEASE}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"key": new_key()}, "no good signature"),
        ({"Codename": "bookworm"}, "describes bookworm, and not trixie"),
        ({"Valid_Until": "Sat, 16 Aug 2025 12:00:00 UTC"}, "expired on Sat, 16 Aug 2025"),
        ({"index": INDEX.replace("riscv64", "amd64")}, "has no packages for riscv64"),
    ],
)
def test_a_release_that_will_not_do(settings, words, archive, mirror):
    archive.publish(**settings)
    with pytest.raises(CooscaError, match=words):
        fetch_hello(mirror)


def test_a_release_without_its_signature(archive, mirror):
    archive.files[RELEASE] = archive.files[RELEASE].split(b"\n\n")[1].split(b"-----")[0]
    assert archive.files[RELEASE].startswith(b"Codename")
    with pytest.raises(CooscaError, match="no good signature"):
        fetch_hello(mirror)


def test_text_beside_the_signed_part_counts_for_nothing(archive, mirror):
    archive.files[RELEASE] = b"Codename: sid\n\n" + archive.files[RELEASE] + b"\nCodename: sid\n"
    assert fetch_hello(mirror).read_bytes() == archive.files[HELLO]


def test_an_index_that_the_release_does_not_list(archive, mirror):
    signed = archive.files[RELEASE]
    archive.add("extra")
    archive.publish()
    archive.files[RELEASE] = signed
    with pytest.raises(CooscaError, match=r"Cannot fetch .*Packages\.xz"):
        fetch_hello(mirror)


def test_a_folder_is_a_mirror_too(server, keys, tmp_path):
    for name, data in server.archive.files.items():
        (path := tmp_path / "my mirror" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    mirror = Mirror(str(tmp_path / "my mirror"), keys=keys)
    assert fetch_hello(mirror).read_bytes() == server.archive.files[HELLO] and not server.asked


@pytest.mark.parametrize(
    ("url", "words"),
    [("no/such/folder", "neither a folder nor"), ("http://me:pw@127.0.0.1/debian", "password")],
)
def test_an_address_that_will_not_do(url, words):
    with pytest.raises(CooscaError, match=words):
        Mirror(url)


def test_the_public_mirror_serves_where_apt_is_missing(server, keys, monkeypatch, tmp_path):
    monkeypatch.delenv("COOSCA_DEBIAN_MIRROR")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert fetch_hello(Mirror(keys=keys)).read_bytes() == server.archive.files[HELLO]


def test_apts_mirror_is_tried_first(server, keys, monkeypatch, capfd):
    monkeypatch.delenv("COOSCA_DEBIAN_MIRROR")
    known = f"{server.url}-security/ own-security main\n{server.url}/near/debian/ own main\n"
    monkeypatch.setattr(mirror_module, "run_tool", lambda _: known)
    monkeypatch.setattr("platform.freedesktop_os_release", lambda: {"VERSION_CODENAME": "own"})
    assert fetch_hello(Mirror(keys=keys)).read_bytes() == server.archive.files[HELLO]
    assert server.asked[0] == f"near/debian/{RELEASE}"
    assert f"404, Not Found. Trying {server.url}." in capfd.readouterr().err


def test_the_starter_has_the_modules_of_the_disk_in_loading_order(server, mirror, keys):
    starter = fetch_starter(mirror)
    for name in ("kernel", "firmware", "busybox"):
        assert (starter / name).read_bytes() == name.encode()
    modules = sorted(path.name for path in (starter / "modules").iterdir())
    assert modules == ["00-virtio_blk.ko", "01-jbd2.ko", "02-crc_16.ko", "03-ext4.ko"]
    server.asked.clear()
    assert fetch_starter(Mirror(keys=keys)) == starter and not server.asked

import pytest

from coosca.cli.main import main


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--package hello", "--package is for Debian. Add --debian."),
        ("--mirror .", "--mirror is for Debian"),
        ("--boot-on-hardware", "--boot-on-hardware is for Debian"),
        ("--write-disk", "no driver for a disk"),
        ("--debian --initramfs a.cpio", "takes no --initramfs"),
        ("--debian --boot-on-hardware --skip 5", "and --skip contradict"),
        ("--debian --boot-on-hardware --sim reference", "and --sim reference contradict"),
        ("--debian --package ,", "needs the name of a package"),
        ("--debian --design standard", "the F extension, the D extension, a virtio disk"),
        ("--debian --set ram_size=0x4000000", "lacks 128 MiB of RAM"),
        ("--debian --add absent.c", "no file absent.c"),
        ("--debian --disk absent.img", "absent.img does not exist"),
        ("--debian --mirror nowhere", "The mirror nowhere is neither"),
    ],
)
def test_refusals_come_before_any_download(options, words, server, capfd):
    assert main(["linux", *options.split()]) == 125
    assert words in capfd.readouterr().err and not server.asked


def test_a_mirror_that_debian_did_not_sign_is_refused(server, capfd):
    assert main(["linux", "--debian", "--mirror", server.url]) == 125
    assert "no good signature by Debian's keys" in capfd.readouterr().err

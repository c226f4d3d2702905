import stat

import pytest

from promptlint.project.atomic import write_atomically


def test_a_new_file_gets_the_mode_asked_for_and_an_old_one_keeps_its_own(tmp_path):
    file = tmp_path / "file"
    write_atomically(str(file), b"first", mode=0o600)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    file.chmod(0o750)
    write_atomically(str(file), b"second", mode=0o600)
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"second", 0o750)


def test_a_write_that_is_called_off_leaves_no_trace(tmp_path):
    file = tmp_path / "file"
    file.write_bytes(b"old")

    def call_off(draft):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_atomically(str(file), b"new", before_rename=call_off)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}


def test_a_link_is_not_followed(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"old")
    link.symlink_to(target)
    write_atomically(str(link), b"new")
    assert (target.read_bytes(), link.read_bytes()) == (b"old", b"new")

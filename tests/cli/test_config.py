"""thumbprof.conf."""

from pathlib import Path

import pytest

from support.binaries import X86_64, build, counts
from support.devices import fake_ssh
from support.programs import report


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A recording two folders down, whose binary is under `my build`."""
    root = tmp_path_factory.mktemp("project")
    app = build(X86_64, root / "my build #1/app", "int main(void) { return 42; }", "-g")
    (root / "a/b").mkdir(parents=True)
    (root / "a/b/perf.data").write_bytes(app.recording([app["main"]]).file_bytes())
    (root / "sources").mkdir()
    (root / "my build #1/app.c").rename(root / "sources/app.c")
    return root


@pytest.fixture
def configure(project, monkeypatch):
    monkeypatch.chdir(project / "a/b")
    return lambda text: (project / "thumbprof.conf").write_bytes(text.encode())


@pytest.mark.parametrize("text", [
    'binaries = "my build #1"',
    '\ufeff# Ours.\r\n\r\n \tbinaries\t=  "my build #1"  # The = is here too.\r\ndevice=pi@lab\r\n',
    'binaries = sources\nbinaries = "a\\..\\my build #1\\app"\n',
    "binaries = .",
])
def test_paths_count_from_the_file(configure, text):
    configure(text)
    assert counts() == {"main": 1}
    assert report().stderr == ""


def test_the_command_line_wins(configure):
    configure("binaries = .")
    assert "main" not in counts("--binaries", ".")
    assert "main" not in counts("--no-config")


def test_the_nearest_file_alone_counts(configure, project):
    configure("nonsense")
    (project / "a/thumbprof.conf").write_text("binaries = ..")
    try:
        assert counts() == {"main": 1}
    finally:
        (project / "a/thumbprof.conf").unlink()


@pytest.mark.parametrize("source", ["sources", '"{}/my build #1=sources"'])
def test_source_serves_the_views_that_use_it(configure, project, source):
    configure(f"binaries = .\nsource = {source.format(project)}")
    assert "return 42" in report("annotate").stdout
    assert report("top").stderr == ""


def test_it_remembers_the_device(configure, monkeypatch, tmp_path):
    configure("device = pi@lab")
    fake_ssh(monkeypatch, tmp_path)
    report("run", "-o", "/dev/null", "true")
    report("run", "-o", "/dev/null", "--device", "", "true")
    [call] = (tmp_path / "calls").read_text().splitlines()
    assert "pi@lab" in call
    configure("device = -oProxyCommand=id")
    assert "is not a device" in report("run", "true", status=2).stderr


@pytest.mark.parametrize("line, complaint", [
    ("devcie = lab", "unknown key 'devcie'"), ("push = /etc/passwd", "unknown key 'push'"),
    ("objdump = ./evil", "objdump names a program"), ("recorder = x", "recorder names a program"),
    ("sysroot", "expected `option = value`"), ("sysroot = # none", "sysroot needs a value"),
    ("d\0e\0", "this is not text"), ("# A\rbinaries = .", "a line ends in CR alone")])
def test_a_bad_line_is_named(configure, line, complaint):
    configure(f"# One.\r\n\r\n{line}\r\n")
    assert f"thumbprof.conf:3: {complaint}" in report(status=2).stderr
    report("--no-config")
    report("--help")


def test_a_folder_that_is_yet_to_be_built_only_gets_a_warning(configure, project):
    configure("binaries = out\nbinaries = .")
    result = report()
    assert f"thumbprof.conf:1: {Path(project, 'out')} is not there" in result.stderr
    assert "main" in result.stdout

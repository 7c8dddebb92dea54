import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(autouse=True)
def private_environment(tmp_path_factory, monkeypatch):
    """Keeps the user's settings and symbol cache out of the tests."""
    monkeypatch.setenv("THUMBPROF_CACHE", str(tmp_path_factory.mktemp("cache")))
    for name in ("CROSS_COMPILE", "CMAKE_OBJDUMP", "LNT_BINARY_CACHE_ROOT", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)

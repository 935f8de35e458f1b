import pytest

from crowdstudio.lab.reading import read_protocol


@pytest.fixture
def protocol(tmp_path):
    """Reads a protocol from lines of TOML."""

    def read(*lines):
        path = tmp_path / "mine.toml"
        path.write_text("\n".join(lines), "utf-8")
        return read_protocol(path)

    return read

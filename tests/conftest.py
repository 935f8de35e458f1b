import os

import pytest
from huggingface_hub import constants
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(request, tmp_path_factory, monkeypatch):
    """Keeps tests away from the user's settings and caches, and off the network."""
    monkeypatch.setenv("CROWDSTUDIO_HOME", str(tmp_path_factory.mktemp("home")))
    if not request.node.get_closest_marker("network"):
        cache = str(tmp_path_factory.getbasetemp() / "hub")
        # The hub reads the environment once, on import; child processes read it afresh.
        for name, value in {"HF_HUB_OFFLINE": True, "HF_HUB_CACHE": cache}.items():
            monkeypatch.setattr(constants, name, value)
            monkeypatch.setenv(name, str(value))
    elif not os.environ.get("CROWDSTUDIO_TEST_NETWORK"):
        pytest.skip("needs the model hub; set CROWDSTUDIO_TEST_NETWORK=1 to run it")

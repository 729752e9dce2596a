import os

import pytest

import denselet
from denselet.engine.cpu import target


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["DENSELET_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def _seeded():
    denselet.utils.set_random_seed(0)


@pytest.fixture(params=["host", "avx2"])
def cpu(request):
    """Run a test with each instruction set that this machine has."""
    if request.param == "avx2" and not target.current().has("avx2"):
        pytest.skip("This processor has no AVX2.")
    with target.compiling_for(request.param):
        yield

"""Every test that takes `on` runs on each array library and device that is here."""

import importlib
from dataclasses import dataclass

import kiln
import numpy as np
import pytest


@dataclass
class Place:
    name: str
    put: object  # From NumPy,
    fetch: object  # and back.

    @property
    def is_cuda(self):
        return self.name.endswith("cuda")

    @property
    def is_mutable(self):
        return not self.name.startswith("jax")

    def __call__(self, x):
        return self.put(np.array(x))

    def get(self, x):
        assert self.name == "numpy" or type(x) is type(self(np.zeros(1)))
        return self.fetch(x)


def place(name):
    module, _, device = name.partition("-")
    if device == "cuda" and not kiln.has_cuda:
        pytest.skip("built without CUDA")
    if importlib.util.find_spec(module) is None:
        pytest.skip(f"{module} is not installed")
    xp = importlib.import_module(module)
    try:
        if module == "torch":
            found = Place(name, lambda x: xp.from_numpy(x).to(device), lambda x: x.cpu().numpy())
        elif module == "jax":
            xp.config.update("jax_enable_x64", True)
            found = Place(name, lambda x: xp.device_put(x, xp.devices(device)[0]), np.asarray)
        else:
            fetch = {"numpy": np.asarray, "cupy": lambda x: x.get()}.get(module, np.from_dlpack)
            found = Place(name, xp.asarray, fetch)
        found(np.zeros(1))
    except (AssertionError, RuntimeError) as fault:
        pytest.skip(str(fault))
    return found


ON_CUDA = ["torch-cuda", "cupy-cuda", "jax-cuda"]


@pytest.fixture(params=["numpy", "array_api_strict", "torch-cpu", "jax-cpu", *ON_CUDA])
def on(request):
    return place(request.param)


@pytest.fixture
def library():
    """Imports a library for a test of its own, or skips that."""

    def imported(name):
        place(name)
        return importlib.import_module(name.partition("-")[0])

    return imported


@pytest.fixture(params=[np.float32, np.float64, np.complex64, np.complex128])
def dtype(request):
    return request.param

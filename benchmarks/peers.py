"""The libraries that we are timed beside. The report names any that is not installed."""

from importlib import import_module, metadata
from importlib.util import find_spec
from types import ModuleType

PACKAGES = ("scikit-learn", "scikit-learn-intelex", "faiss-cpu", "onnxruntime")


def optional(module: str) -> ModuleType | None:
    """The module, such as "sklearnex.svm", or None if its package is not installed."""
    return import_module(module) if find_spec(module.partition(".")[0]) else None


def version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"

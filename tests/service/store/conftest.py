from contextlib import ExitStack, closing

import pytest

from analogizer.modelfile import save_model
from analogizer.spec import inherit
from analogizer.table import from_json
from analogizer.training import train
from analogizer_service.settings import Settings
from analogizer_service.store import Store, migrate
from tests.backends import needs_servers, remote_backend
from tests.fits import answering


@pytest.fixture(params=["local", pytest.param("remote", marks=needs_servers)])
def backend(request):
    """Makes the settings of an empty back end."""
    return remote_backend if request.param == "remote" else dict


@pytest.fixture
def settings(backend, tmp_path):
    return Settings(data_dir=tmp_path / "data", **backend())


@pytest.fixture
def opened():
    """Opens a store, as one worker would, with some settings changed."""
    with ExitStack() as stack:

        def open_with(settings, **changes):
            settings = settings.model_copy(update=changes)
            migrate(settings)
            return stack.enter_context(closing(Store(settings)))

        yield open_with


@pytest.fixture
def store(opened, settings):
    return opened(settings)


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    """Makes the bytes of a kNN model's file, by default one that answers `label` for [0]."""
    path = tmp_path_factory.mktemp("models") / "model"

    def make(label="a", table=None):
        spec = inherit({}, {"algorithm": "knn", "k": 1})
        save_model(train(from_json(table or answering(label)), spec), path)
        return path.read_bytes()

    return make

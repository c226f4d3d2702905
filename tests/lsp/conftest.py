import pytest
from editing import Client


@pytest.fixture
def start(scratch):
    """Starts the server on the scratch folder, or on the folders given."""
    clients = []

    def start(folders=(".",), **settings):
        clients.append(Client(folders, **{"options": {"debounce": 10}, **settings}))
        return clients[-1]

    yield start
    for client in clients:
        client.stop()

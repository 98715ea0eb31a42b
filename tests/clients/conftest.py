import json

import pytest

from tests.clients.tools import install_packages, run, running_demo


@pytest.fixture(scope="session")
def packages():
    install_packages()


@pytest.fixture(scope="module")
def demo(session_folder):
    with running_demo(session_folder) as demo:
        yield demo


@pytest.fixture
def node(packages, demo):
    """Runs a script of this folder against the demo, and returns the JSON that it prints."""

    def run_script(*args, role="admin"):
        done = run("node", *args, GRAPHQL_URL=f"{demo.server.url}/graphql", TOKEN=demo.tokens[role])
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run_script

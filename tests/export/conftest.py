import pytest
from exporting import require_node

from domino_env.export import export_js


@pytest.fixture(scope="session")
def expert(tmp_path_factory):
    """The folder of a JavaScript export of every game and bot."""
    require_node()
    folder = tmp_path_factory.mktemp("exported") / "mon domino é"
    export_js("expert", folder)
    return folder

"""Finding PostgreSQL's programs."""

import pytest
import rattler

from roundlog.db.errors import RoundlogError
from roundlog.db.postgres.binaries import find_binaries
from roundlog.db.settings import Settings


@pytest.mark.parametrize("error", [OSError("no route\nto the channel"), TimeoutError()])
def test_a_failed_download_says_what_to_do(tmp_path, monkeypatch, error):
    async def solve(*arguments, **options):
        raise error

    monkeypatch.setattr(rattler, "solve", solve)
    with pytest.raises(RoundlogError, match=r"could not be downloaded \(.*\); install it"):
        find_binaries(Settings(cache_dir=tmp_path, postgres_bin="download"))

"""Passes idle parser processes from one workspace to the next. Starting one takes longer than most tests."""

import os

import pytest

from kg.ingest.indexer import Indexer
from kg.ingest.workers.pool import Pool

_spare = []
os.register_at_fork(after_in_child=_spare.clear)  # their pipes are the parent's


class _WarmPool(Pool):
    def close(self, keep=0):
        super().close(keep and self.size)


@pytest.fixture(scope="session")
def spare_parsers():
    yield _spare
    for pool in _spare:
        pool.close()


@pytest.fixture(autouse=True)
def warm_parsers(request, spare_parsers):
    """A test of how they start and end is marked `own_parsers`. A `kg` in another process has its own too."""
    if request.node.get_closest_marker("own_parsers"):
        yield
        return
    close_indexer = Indexer.close

    def workers(indexer):
        if indexer._pool is None:
            indexer._pool = spare_parsers.pop() if spare_parsers else _WarmPool()
        return indexer._pool

    def close(indexer):
        if isinstance(indexer._pool, _WarmPool):
            spare_parsers.append(indexer._pool)
            indexer._pool = None
        close_indexer(indexer)

    with pytest.MonkeyPatch.context() as patch:  # not the test's own, which it may undo
        patch.setattr(Indexer, "workers", workers)
        patch.setattr(Indexer, "close", close)
        yield

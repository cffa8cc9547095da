import pytest
import toys
from scripted import Scripted


@pytest.fixture
def server():
    with Scripted() as running:
        yield running


@pytest.fixture
def search(server):
    def with_llm(problem=None, **options):
        options = {"llm": "scripted", "base_url": server.url, "families": False, "iterations": 2} | options
        return toys.search(problem or toys.guessing(), **options)

    return with_llm

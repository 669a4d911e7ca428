"""Each test runs in an empty folder, with PoCL as its only driver unless it asks for others."""

import os

import pytest

from support import CACHE, drivers

os.environ.update(drivers("pocl"))
os.environ.setdefault("POCL_CACHE_DIR", str(CACHE / "pocl-cache"))
# A planted crash must stay a plain one.
os.environ["ASAN_OPTIONS"] = "handle_segv=0:exitcode=99:allocator_may_return_null=1"
os.environ["UBSAN_OPTIONS"] = "print_stacktrace=1:exitcode=99"


def pytest_collection_modifyitems(items):
    def wanted(item):
        if os.environ.get("CLCAP_TEST_SANITIZE") and not item.get_closest_marker("sanitize"):
            return False
        return os.environ.get("CLCAP_TEST_SLOW") or not item.get_closest_marker("slow")

    items[:] = filter(wanted, items)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

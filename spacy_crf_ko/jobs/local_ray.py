"""A Ray for one machine, which listens on 127.0.0.1 and calls no other address."""

import logging
import os
import secrets
import site
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_OBJECT_STORE_BYTES = 300_000_000  # Ray's default is 30% of the machine, and a job only streams through it


@contextmanager
def local_ray(**options: Any) -> Iterator[None]:
    """Run a private Ray while the block runs. Takes `ray.init`'s keywords. Import Ray inside the block."""
    if "ray" in sys.modules and sys.modules["ray"]._private.ray_constants.ENABLE_RAY_CLUSTER:
        raise RuntimeError("Ray chooses its address as it is imported: import it inside `with local_ray():`.")
    private = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, or 127.0.0.1 becomes the public address
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
    }
    with _environment(private), tempfile.TemporaryDirectory() as home:
        import ray

        # Even with usage statistics off, Ray asks the metadata services of three clouds where it runs,
        # unless this file is in its home. Workers get the real home back.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        real = dict.fromkeys(("HOME", "USERPROFILE"), os.path.expanduser("~"))
        options = {"object_store_memory": _OBJECT_STORE_BYTES, "logging_level": logging.ERROR} | options
        runtime_env = dict(options.pop("runtime_env", {}))
        runtime_env["env_vars"] = real | runtime_env.get("env_vars", {})
        try:
            with _environment(dict.fromkeys(real, home) | {"PYTHONUSERBASE": site.getuserbase()}):
                ray.init("local", include_dashboard=False, runtime_env=runtime_env, **options)
            yield
        finally:
            ray.shutdown()


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)

"""Starting or joining Ray, with nothing sent to or asked of any host outside the cluster."""

import logging
import secrets
import signal
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from firsthand.extras import install_command
from firsthand.media.workers.pool import with_variables
from firsthand.schemas import FirsthandError

LOOPBACK = "127.0.0.1"
_STORE_BYTES = 200_000_000  # results are small, and Ray would reserve a third of the memory


@contextmanager
def session(address: str, cpus: int | None) -> Iterator[Any]:
    """The `ray` module, connected. `local` is a cluster of our own, which ends with the block.
    A connection that the program has made already is used as it is."""
    try:
        import ray
    except ImportError:
        raise FirsthandError(
            f"workers.ray needs the `ray` extra. Run `{install_command('ray')}`."
        ) from None
    if ray.is_initialized():
        yield ray
        return
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # Ray takes this signal over
            keep = signal.SIGTERM, signal.getsignal(signal.SIGTERM)
        else:
            keep = None
        options = _own(stack, cpus) if address == "local" else _joined(stack, address)
        stack.callback(ray.shutdown)
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            cause = " ".join(str(error).split())[:200]
            raise FirsthandError(
                f"workers.ray: no connection to {address} ({cause}). See docs/cluster.md."
            ) from None
        finally:
            if keep:
                signal.signal(*keep)
        yield ray


@contextmanager
def on_loopback() -> Iterator[None]:
    """Nodes that start or connect in this block listen on loopback, and look nothing up.

    Ray swaps a loopback address for the outside one unless clusters are off. Even with no
    dashboard and no usage statistics it starts the dashboard's process, which asks the clouds'
    metadata addresses where it is. No option prevents that, so the step is taken out.
    """
    with (
        with_variables(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def _own(stack: ExitStack, cpus: int | None) -> dict[str, Any]:
    from ray._private.authentication_test_utils import reset_auth_token_state

    # Whoever can reach Ray can run code as its user, and other users can reach loopback.
    stack.callback(reset_auth_token_state)
    stack.enter_context(with_variables(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32)))
    reset_auth_token_state()
    stack.enter_context(on_loopback())
    scratch = tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True)
    return {
        "num_cpus": cpus,
        "num_gpus": 0,
        "resources": {"TPU": 0},  # or Ray looks for one, and asks a metadata address about it
        "include_dashboard": False,
        "object_store_memory": _STORE_BYTES,
        "_node_ip_address": LOOPBACK,
        "_temp_dir": stack.enter_context(scratch),
    }


def _joined(stack: ExitStack, address: str) -> dict[str, Any]:
    host, _, port = address.rpartition(":")
    try:  # Ray would retry for many minutes
        socket.create_connection((host, int(port)), timeout=10).close()
    except OSError as error:
        raise FirsthandError(
            f"workers.ray: nothing answers at {address} ({error.strerror or error}). "
            "Start the cluster, or remove the setting to work on this machine."
        ) from None
    stack.enter_context(with_variables(RAY_USAGE_STATS_ENABLED="0"))
    if host in (LOOPBACK, "localhost"):
        stack.enter_context(on_loopback())
    return {}

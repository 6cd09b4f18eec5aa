"""nginx on loopback, with HTTPS, set up as the manual says."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

_MANUAL = Path(__file__).parents[2] / "docs" / "label-studio.md"
_SETTINGS = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
http {{
    access_log access.log;
    {temporary}
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem;
        ssl_certificate_key key.pem;
        {location}
    }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def nginx(folder, upstream_port):
    """Gives the public address. Its certificate is self-signed, and it logs to `access.log`."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not (program and shutil.which("openssl")):
        pytest.skip("nginx or openssl is not installed")
    folder.mkdir()
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem"
    subprocess.run([*certify.split(), "-out", "cert.pem"], cwd=folder, capture_output=True)
    (location,) = re.findall(r"(?s)location / \{.*?\}", _MANUAL.read_text())
    kinds, port = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"), free_port()
    settings = _SETTINGS.format(
        port=port,
        location=location.replace(":8080", f":{upstream_port}"),
        temporary=" ".join(f"{kind}_temp_path {kind};" for kind in kinds),
    )
    (folder / "nginx.conf").write_text(settings)
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf"]) as process:
        try:
            while not (folder / "nginx.pid").exists():
                assert process.poll() is None, "nginx did not start"
                time.sleep(0.05)
            yield f"https://localhost:{port}"
        finally:
            process.terminate()

"""A real nginx over TLS, for the tests marked `system`."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.support import certificates


@contextmanager
def nginx(folder, directives):
    """Serve with these directives, offering HTTP/2, and give the URL."""
    (folder / "server.pem").write_bytes(certificates.pem("server"))
    certificates.authority("ours").cert_pem.write_to_path(folder / "ca.pem")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
          access_log off; {" ".join(f"{kind}_temp_path temporary;" for kind in kinds)}
          server {{
            listen 127.0.0.1:{port} ssl http2;
            ssl_certificate server.pem; ssl_certificate_key server.pem;
            {directives}
          }}
        }}""")
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "log"]) as process:
        try:
            while process.poll() is None and not (folder / "nginx.pid").exists():
                time.sleep(0.01)
            yield f"https://127.0.0.1:{port}"
        finally:
            process.terminate()

"""nginx as the service under test, so that the client is what takes the time."""

import json
from contextlib import contextmanager

from tests.benchmarks import inputs
from tests.benchmarks.lab import free_port, listening

CONFIGURATION = """
load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
daemon off;
master_process off;
user root;
pid nginx.pid;
events {{ worker_connections 1024; }}
http {{
  access_log off;
  keepalive_requests 1000000;
  client_body_temp_path temporary;
  fastcgi_temp_path temporary;
  proxy_temp_path temporary;
  scgi_temp_path temporary;
  uwsgi_temp_path temporary;
  types {{ text/xml xml; }}
  default_type application/json;
  server {{
    listen 127.0.0.1:{port};
    location / {{ return 200 '{page}'; }}
    location /slow/ {{ echo_sleep 0.02; echo '{page}'; }}
    {soap_routes}
    location /files/ {{ root .; }}
    location /soap/files/ {{ alias files/; error_page 405 =200 $uri; }}
  }}
}}
"""
SOAP_ROUTE = "location /soap/{} {{ default_type text/xml; return 200 '{}'; }}"


@contextmanager
def service(folder):
    """Give the service's URL. It serves the files in `folder/files`."""
    port = free_port()
    page = json.dumps(inputs.page())
    soap_routes = "\n".join(
        SOAP_ROUTE.format(route, inputs.envelope(inputs.page(records)))
        for route, records in inputs.SOAP_REPLIES.items()
    )
    (folder / "files").mkdir(parents=True)
    (folder / "nginx.conf").write_text(
        CONFIGURATION.format(port=port, page=page, soap_routes=soap_routes)
    )
    with listening(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port):
        yield f"http://127.0.0.1:{port}"

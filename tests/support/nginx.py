"""A real nginx, which serves another server under the prefix /recs."""

import httpx

from tests.support.process import Server
from tests.support.programs import required

CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; location /recs/ {{ proxy_pass {upstream}/; }} }}
}}
"""


class Nginx(Server):
    def __init__(self, upstream):
        self._program = required("nginx", "/usr/sbin/nginx")
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}/recs"
        (self.folder / "nginx.conf").write_text(CONFIG.format(port=self.port, upstream=upstream))

    def command(self):
        return [self._program, "-e", "stderr", "-p", self.folder, "-c", "nginx.conf"]

    def is_ready(self):
        try:
            return httpx.get(f"{self.url}/readyz", trust_env=False).is_success
        except httpx.TransportError:
            return False

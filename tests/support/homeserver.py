"""A throwaway Synapse on loopback."""

import base64
import hashlib
import hmac
import json
import secrets
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path

import trustme

from support.postgres import free_port

FAST = {"per_second": 1000, "burst_count": 1000}
_http = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Synapse:
    def __init__(self, directory, python=sys.executable, **overrides):
        self.dir = Path(directory).resolve()
        self.python = python
        self.overrides = overrides
        self.secret = secrets.token_hex(16)
        with socket.socket() as s:
            s.bind(("127.0.0.1", 0))
            self.port = s.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.proc = None
        self._admin = None

    def config(self):
        return {
            "server_name": "localhost",
            "listeners": [
                {
                    "port": self.port,
                    "bind_addresses": ["127.0.0.1"],
                    "type": "http",
                    "tls": False,
                    "resources": [{"names": ["client"]}],
                }
            ],
            "database": {"name": "sqlite3", "args": {"database": str(self.dir / "hs.db")}},
            "media_store_path": str(self.dir / "media"),
            "signing_key_path": str(self.dir / "signing.key"),
            "registration_shared_secret": self.secret,
            "macaroon_secret_key": self.secret[::-1],
            "report_stats": False,
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "url_preview_enabled": False,
            "presence": {"enabled": False},
            "bcrypt_rounds": 4,
            # Otherwise a repeated, identical /sync is answered from a two-minute cache.
            "caches": {"sync_response_cache_duration": 0},
            "rc_message": FAST,
            "rc_room_creation": FAST,
            "rc_registration": FAST,
            "rc_login": dict.fromkeys(("address", "account", "failed_attempts"), FAST),
            "rc_joins": dict.fromkeys(("local", "remote"), FAST),
            "rc_joins_per_room": FAST,
            "rc_invites": dict.fromkeys(("per_room", "per_user", "per_issuer"), FAST),
            **self.overrides,
        }

    def start(self):
        self.dir.mkdir(parents=True, exist_ok=True)
        key = self.dir / "signing.key"
        if not key.exists():
            seed = base64.b64encode(secrets.token_bytes(32)).decode().rstrip("=")
            key.write_text(f"ed25519 a_test {seed}\n")
        config = self.dir / "homeserver.yaml"
        config.write_text(json.dumps(self.config(), indent=1))  # JSON is valid YAML
        began = time.monotonic()
        with (self.dir / "synapse.log").open("ab") as log:
            self.proc = subprocess.Popen(
                [self.python, "-m", "synapse.app.homeserver", "-c", str(config)],
                cwd=self.dir,
                stdout=log,
                stderr=log,
            )
        while self.proc.poll() is None and time.monotonic() - began < 60:
            try:
                if self.call("GET", "/_matrix/client/versions")[0] == 200:
                    return self
            except OSError:
                pass
            time.sleep(0.1)
        self.stop()
        raise RuntimeError(
            "Synapse did not start:\n" + (self.dir / "synapse.log").read_text()[-2000:]
        )

    def stop(self):
        if self.proc and self.proc.poll() is None:
            self.proc.terminate()
            try:
                self.proc.wait(15)
            except subprocess.TimeoutExpired:
                self.proc.kill()
                self.proc.wait()

    __enter__ = start

    def __exit__(self, *exc):
        self.stop()

    def call(self, method, path, body=None, token=None):
        """Blocking JSON request. Returns (status, parsed body)."""
        headers = {"Content-Type": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        try:
            with _http.open(request, timeout=30) as response:
                return response.status, json.load(response)
        except urllib.error.HTTPError as error:
            return error.code, json.load(error)

    def register(self, name, admin=False):
        path, password = "/_synapse/admin/v1/register", secrets.token_hex(8)
        nonce = self.call("GET", path)[1]["nonce"]
        signed = "\0".join((nonce, name, password, "admin" if admin else "notadmin"))
        mac = hmac.new(self.secret.encode(), signed.encode(), hashlib.sha1).hexdigest()
        status, body = self.call(
            "POST",
            path,
            {
                "nonce": nonce,
                "username": name,
                "password": password,
                "admin": admin,
                "mac": mac,
            },
        )
        if status != 200:
            raise RuntimeError(body)
        return {**body, "password": password}

    def throttle(self, user_id, per_second=1, burst=1):
        """Give one user a tight message limit, to provoke 429s without a restart."""
        self._admin = self._admin or self.register("rigadmin", admin=True)
        path = f"/_synapse/admin/v1/users/{urllib.parse.quote(user_id)}/override_ratelimit"
        body = {"messages_per_second": per_second, "burst_count": burst}
        return self.call("POST", path, body, self._admin["access_token"])


@contextmanager
def federation(directory):
    """Two servers that talk only to each other. Each is named by its TLS address."""
    authority, names = trustme.CA(), [f"127.0.0.1:{free_port()}" for _ in range(2)]
    authority.cert_pem.write_to_path(directory / "authority.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        certificate := str(directory / "server.pem")
    )
    with ExitStack() as running:
        servers = [Synapse(directory / str(number)) for number in range(2)]
        for server, name in zip(servers, names, strict=True):
            [plain] = server.config()["listeners"]
            secure = {"port": int(name.partition(":")[2]), "tls": True}
            secure["resources"] = [{"names": ["client", "federation"]}]
            server.overrides = {
                "server_name": name,
                "public_baseurl": server.url,
                "listeners": [plain, plain | secure],
                "tls_certificate_path": certificate,
                "tls_private_key_path": certificate,
                "federation_verify_certificates": False,
                "federation_domain_whitelist": names,
                "ip_range_blacklist": [],  # which by default has loopback
                "rc_federation": {"sleep_limit": 10_000, "reject_limit": 10_000},
            }
            server.authority = directory / "authority.pem"
            running.enter_context(server)
        yield servers

"""An OpenID Connect provider on loopback, with real keys."""

import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

AUDIENCE = "roundlog"


class Key:
    def __init__(self, algorithm="RS256", bits=2048):
        self.id = secrets.token_hex(4)
        self.algorithm = algorithm
        if algorithm == "ES256":
            self.private = ec.generate_private_key(ec.SECP256R1())
        elif algorithm == "EdDSA":
            self.private = ed25519.Ed25519PrivateKey.generate()
        else:
            self.private = rsa.generate_private_key(65537, bits)
        public = jwt.get_algorithm_by_name(algorithm).to_jwk(self.private.public_key(), as_dict=True)
        self.jwk = {**public, "kid": self.id, "alg": algorithm, "use": "sig"}


class Issuer:
    """Use it in a `with` block. It signs with the last of `keys`, and answers 503 while `down`."""

    def __init__(self):
        self.keys = [Key()]
        self.down = False
        self.requests = []
        issuer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                issuer.requests.append(self.path)
                documents = {
                    "/.well-known/openid-configuration": issuer.discovery,
                    "/keys": {"keys": [key.jwk for key in issuer.keys]},
                }
                self.send_response(503 if issuer.down else 200 if self.path in documents else 404)
                self.end_headers()
                self.wfile.write(json.dumps(documents.get(self.path)).encode())

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.discovery = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stop()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def claims(self, **changes):
        """Valid claims; a change to None leaves that claim out."""
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": "user-1", "exp": int(time.time()) + 600, **changes}
        return {name: value for name, value in claims.items() if value is not None}

    def token(self, key=None, **changes):
        key = key or self.keys[-1]
        return jwt.encode(
            self.claims(**changes), jwt.Key.load(key.private, key.algorithm), headers={"kid": key.id}
        )

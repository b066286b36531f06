"""An OAuth2 server made of Authlib, with the storage that Authlib leaves to its host."""

import secrets
from types import SimpleNamespace

from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2 import rfc7523, rfc7636, rfc8628
from authlib.oauth2.rfc6749 import ClientMixin, grants
from flask import Flask, Response, request
from joserfc.jwk import KeySet, RSAKey

from tests.support import certificates


class Client(ClientMixin):
    """A native app: it has no secret, and may listen at any port of loopback."""

    client_id = "cli"

    def get_client_id(self):
        return self.client_id

    def get_allowed_scope(self, scope):
        return scope or ""

    def get_jwks(self):
        return KeySet([RSAKey.import_key(certificates.certificate("client"))])

    def check_redirect_uri(self, redirect_uri):
        return redirect_uri.startswith(("http://127.0.0.1:", "http://localhost:"))

    def check_endpoint_auth_method(self, method, endpoint):
        return True

    def check_response_type(self, response_type):
        return True

    def check_grant_type(self, grant_type):
        return True


def stored(**fields):
    return SimpleNamespace(
        **fields,
        get_redirect_uri=lambda: fields["redirect_uri"],
        get_scope=lambda: fields["scope"],
        check_client=lambda client: True,
        is_expired=lambda: False,
    )


class PublicClients:
    TOKEN_ENDPOINT_AUTH_METHODS = ("none",)

    def authenticate_user(self, credential):
        return "ada"


class Code(PublicClients, grants.AuthorizationCodeGrant):
    def save_authorization_code(self, code, request):
        self.server.codes[code] = stored(**{"scope": "", **request.payload.data})

    def query_authorization_code(self, code, client):
        return self.server.codes.pop(code, None)

    def delete_authorization_code(self, authorization_code):
        """It is gone once it was looked up."""


class Refresh(PublicClients, grants.RefreshTokenGrant):
    INCLUDE_NEW_REFRESH_TOKEN = True

    def authenticate_refresh_token(self, refresh_token):
        return self.server.refresh.pop(refresh_token, None)

    def revoke_old_credential(self, refresh_token):
        """It is gone once it was looked up."""


class DeviceEndpoint(rfc8628.DeviceAuthorizationEndpoint):
    INTERVAL = 1

    def get_verification_uri(self):
        return f"{self.server.url}/activate"

    def save_device_credential(self, client_id, scope, data):
        self.server.device = rfc8628.DeviceCredentialDict(data, client_id=client_id, scope=scope)


class Device(rfc8628.DeviceCodeGrant):
    def query_device_credential(self, device_code):
        return self.server.device if device_code == self.server.device["device_code"] else None

    def query_user_grant(self, user_code):
        self.answer = self.server.polls.pop(0)
        return ("ada", self.answer == "yes") if self.answer in ("yes", "no") else None

    def should_slow_down(self, credential):
        return self.answer == "too fast"


class Machine(grants.ClientCredentialsGrant):
    TOKEN_ENDPOINT_AUTH_METHODS = ("client_assertion_jwt",)


class Assertion(rfc7523.JWTBearerClientAssertion):
    def __init__(self, server):
        super().__init__(validate_jti=False)
        self.server = server

    def get_audiences(self):
        return [f"{self.server.url}/token"]

    def extract_assertion(self, assertion):
        self.server.assertion_header, claims = super().extract_assertion(assertion)
        return self.server.assertion_header, claims


class Provider(AuthorizationServer):
    """A refresh token is good for one use. `api` is a service that takes the access tokens."""

    def __init__(self, serve):
        app = Flask(__name__)
        super().__init__(app, lambda name: Client() if name == "cli" else None, self._save)
        self.codes, self.refresh, self.access = {}, {}, {}
        self.grants, self.issued, self.polls = [], [], []
        self.lifetime, self.user = 3600, "ada"
        self.register_token_generator("default", self._token)
        self.register_grant(Code, [rfc7636.CodeChallenge()])
        for grant in (Refresh, Device, Machine):
            self.register_grant(grant)
        self.register_endpoint(DeviceEndpoint)
        self.register_client_auth_method("client_assertion_jwt", Assertion(self))
        app.get("/.well-known/openid-configuration")(lambda: self.metadata)
        app.get("/authorize")(self._authorize)
        app.post("/token")(self.create_token_response)
        app.post("/device")(self._device)
        self.url, self.api = serve.wsgi(app), serve.function(self._resource)
        self.metadata = {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "device_authorization_endpoint": f"{self.url}/device",
        }

    def _authorize(self):
        grant = self.get_consent_grant(end_user="ada")
        return self.create_authorization_response(grant=grant, grant_user=self.user)

    def _device(self):
        return self.create_endpoint_response("device_authorization")

    def _token(self, scope=None, **_):
        tokens = {name: secrets.token_hex(8) for name in ("access_token", "refresh_token")}
        self.issued += tokens.values()
        return {**tokens, "token_type": "Bearer", "expires_in": self.lifetime, "scope": scope}

    def _save(self, token, _):
        self.grants.append(request.form["grant_type"].rpartition(":")[2])
        self.access[token["access_token"]] = token["scope"]
        self.refresh[token["refresh_token"]] = stored(scope=token["scope"])

    def _resource(self, request):
        """It says the token back, as a careless service might."""
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        return Response(f"{self.access.get(token)}: {token}", 200 if token in self.access else 401)

import pytest

from tests.support.secured import SECRET, write_api

API = "# Ours.\nkind: rest\nbaseUrl: http://127.0.0.1:1 # local\n"


@pytest.fixture
def api(cli):
    write_api(cli, "/")
    cli.write({"apis/Shop/api.yaml": API, "notes.txt": "not a certificate"})
    return cli.project / "apis/Shop/api.yaml"


def test_a_new_scheme_replaces_the_old_and_keeps_comments(cli, api):
    cli.json("auth", "set", "Shop", "basic", "--username=ada")
    cli.json("auth", "set", "Shop", "bearer", "--token-env=WIREBENCH_SECRET_MINE")
    assert api.read_text() == API + "auth:\n  type: bearer\n  tokenEnv: MINE\n"


def test_requests_with_their_own_auth_are_pointed_out(cli, api):
    cli.write({"apis/Shop/requests/Open.request.yaml": "method: GET\nurl: /\nauth: {type: none}"})
    (note,) = cli.json("auth", "set", "Shop", "bearer")["notes"]
    assert note.startswith("1 ")
    assert "Shop/Open" in note


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["baerer"], "Did you mean 'bearer'"),
        (["basic"], "needs --username"),
        (["bearer", "--username=ada"], "--username has no use"),
        (["bearer", "--token-env", SECRET], "never the secret"),
        (["jwt", "--algorithm=none"], "not a valid jwt"),
        (["tls", "--ca=notes.txt"], "holds no certificate"),
        (["tls", "--keystore=absent.p12"], "file-not-found"),
        (["wss", "--username=ada"], "is for SOAP"),
    ],
)
def test_a_mistake_changes_nothing(cli, api, options, said):
    ran = cli("auth", "set", "Shop", *options)
    assert ran.code == 2
    assert said in ran.err
    assert SECRET not in ran.err
    assert api.read_text() == API
    assert not (cli.project / "wss").exists()

"""An MIT Kerberos realm on loopback, for the tests marked `system`."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.support.servers import free_port

NAME = "SHOP.TEST"
SERVICES = ("HTTP/127.0.0.1", "HTTP/shop.test")
"""Their keys are in the service's keytab. That of `HTTP/other.test` is not."""


class Realm:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.variables = {
            "KRB5_CONFIG": str(folder / "krb5.conf"),
            "KRB5_KDC_PROFILE": str(folder / "krb5.conf"),
            "KRB5_KTNAME": str(folder / "service.keytab"),
            "KRB5_CLIENT_KTNAME": str(folder / "none.keytab"),
            "KRB5RCACHEDIR": str(folder),
        }

    def settings(self, port):
        return f"""
            [libdefaults]
              default_realm = {NAME}
              dns_lookup_kdc = false
              dns_lookup_realm = false
              dns_canonicalize_hostname = false
              udp_preference_limit = 1
              forwardable = true
            [realms]
              {NAME} = {{
                kdc = 127.0.0.1:{port}
                kdc_listen = 127.0.0.1:{port}
                kdc_tcp_listen = 127.0.0.1:{port}
                database_name = {self.folder}/principals
                key_stash_file = {self.folder}/stash
              }}
            [logging]
              kdc = FILE:{self.folder}/kdc.log
        """.replace("\n            ", "\n")

    def command(self, program, *arguments):
        return [shutil.which(program) or f"/usr/sbin/{program}", *arguments]

    def run(self, *words, stdin=""):
        environment = os.environ | self.variables
        done = subprocess.run(
            self.command(*words), input=stdin, text=True, env=environment, capture_output=True
        )
        assert done.returncode == 0, done.stderr

    def kinit(self, user):
        """Into the cache that KRB5CCNAME names."""
        self.run("kinit", user, stdin="password\n")


@contextmanager
def running(folder):
    """With the users ada and bob."""
    realm = Realm(folder)
    (folder / "krb5.conf").write_text(realm.settings(realm.port))
    realm.run("kdb5_util", "create", "-s", "-P", "master")
    queries = [f"addprinc -pw password {user}" for user in ("ada", "bob")]
    queries += [f"addprinc -randkey {name}" for name in (*SERVICES, "HTTP/other.test")]
    queries += [f"ktadd {name}" for name in SERVICES]
    realm.run("kadmin.local", "-p", "admin", stdin="\n".join(queries))
    with subprocess.Popen(realm.command("krb5kdc", "-n"), env=os.environ | realm.variables) as kdc:
        try:
            while kdc.poll() is None and not _listens(realm.port):
                time.sleep(0.01)
            yield realm
        finally:
            kdc.terminate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

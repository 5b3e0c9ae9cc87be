"""Usage: healthy.py PORT PATH. Exits with 0 if this container answers there with a success."""

import http.client
import ssl
import sys


def status(port: int, path: str) -> int:
    """Tries TLS too, which `serve.certificate` turns on. No certificate names the loopback address."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    for connection in (
        http.client.HTTPConnection("127.0.0.1", port, timeout=10),
        http.client.HTTPSConnection("127.0.0.1", port, timeout=10, context=context),
    ):
        try:
            connection.request("GET", path)
            return connection.getresponse().status
        except OSError, http.client.HTTPException:
            continue
    sys.exit(f"Nothing answers on port {port}.")


if (found := status(int(sys.argv[1]), sys.argv[2])) != 200:
    sys.exit(f"{sys.argv[2]} answers with {found}.")

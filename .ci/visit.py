"""Makes a store with an installed heatprint, serves it, and fetches the first page with all that it links to."""

import re
import subprocess
import sys
from http.cookiejar import CookieJar
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener


def main(heatprint: str, demo: str) -> None:
    watch = "monitor meter.csv --weather weather.csv --train 2023-01-01..2023-12-31 --store history.db"
    subprocess.run([heatprint, *watch.split()], cwd=demo, check=True, stdout=subprocess.DEVNULL)
    serve = [heatprint, "serve", "--store", "history.db", "--port", "0"]
    with subprocess.Popen(serve, cwd=demo, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            address = next(found[0] for line in server.stdout or () if (found := re.search(r"http://\S+", line)))
            browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
            first = browser.open(address, timeout=60)
            links = set(re.findall(r'(?:href|src)="(?!data:|#)([^"]+)"', first.read().decode()))
            assert any(".css" in link for link in links), links
            for link in links:
                assert browser.open(urljoin(first.url, link), timeout=60).read(), link
        finally:
            server.terminate()


main(*sys.argv[1:])

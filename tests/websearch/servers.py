"""Servers on loopback that behave as the search services and as web sites do."""

import json
import random
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

KEY = "BSA-secret-key-123"
SENSES = {
    "planet": "orbit sun crater solar telescope spacecraft surface gravity astronomy innermost",
    "metal": "liquid toxic element thermometer poisoning vapour amalgam chemical fish exposure",
    "singer": "Queen Freddie band album concert rock vocalist song stage rhapsody",
}


class Asked(NamedTuple):
    path: str
    query: dict
    headers: dict


class Server:
    """`respond(asked)` gives (status, body[, headers]), or a function that writes to the socket itself."""

    def __init__(self, respond, certificate=None):
        self.respond, self.requests, self.names = respond, [], []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                parts = urlsplit(self.path)
                outer.requests.append(asked := Asked(parts.path, dict(parse_qsl(parts.query)), self.headers))
                with suppress(OSError):
                    reply = outer.respond(asked)
                    reply(self.wfile) if callable(reply) else self.reply(*reply)

            def reply(self, status, body, headers=None):
                is_json = isinstance(body, dict | list)
                body = json.dumps(body) if is_json else body
                self.send_response(status)
                for name, value in (
                    {"Content-Type": "application/json" if is_json else "text/html"} | (headers or {})
                ).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body.encode() if isinstance(body, str) else body)

            def log_message(self, *arguments):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._http.server_port
        self.url = f"https://site.test:{self.port}" if certificate else f"http://127.0.0.1:{self.port}"
        if certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            certificate.configure_cert(context)
            context.sni_callback = lambda _socket, name, _context: self.names.append(name)
            self._http.socket = context.wrap_socket(self._http.socket, server_side=True)
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def paths(self):
        return [asked.path for asked in self.requests]

    def close(self):
        self._http.shutdown()
        self._http.server_close()


def mercury(site, each=10):
    """(url, title, snippet) for three senses of a word, in mixed order."""
    chance = random.Random(0)

    def hit(sense, number):
        words = SENSES[sense].split()
        title = f"Mercury: {' '.join(chance.sample(words, 2))}"
        return f"{site}/{sense}/{number}", title, f"The {sense} Mercury and its {', '.join(chance.sample(words, 4))}."

    return [hit(sense, number) for number in range(each) for sense in SENSES]


def articles(asked):
    """The pages that `mercury` points to."""
    if asked.path == "/robots.txt":
        return 404, ""
    words = SENSES[asked.path.split("/")[1]].split()
    text = " ".join(random.Random(asked.path).choices([*words, "Mercury", "the", "of"], k=60))
    return 200, f"<title>Page</title><nav>Subscribe to our newsletter</nav><main><p>{text}</p></main>"


def searxng(hits, failed=(), size=12):
    def respond(asked):
        headers = asked.headers
        is_bot = (
            headers["User-Agent"].lower().startswith(("curl", "python"))
            or "text/html" not in headers["Accept"]
            or "gzip" not in headers["Accept-Encoding"]
            or not headers["Accept-Language"]
        )
        if is_bot:
            return 429, "Too Many Requests"
        if asked.path != "/search" or asked.query.get("format") != "json":
            return 404, ""
        # Pages overlap, and the last comes again for ever.
        start = min((int(asked.query["pageno"]) - 1) * (size - 2), max(0, len(hits) - size))
        results = [{"url": url, "title": title, "content": text} for url, title, text in hits[start : start + size]]
        return 200, {"results": results, "unresponsive_engines": [list(pair) for pair in failed]}

    return respond


def mediawiki(hits, extracts=20):
    def respond(asked):
        query = asked.query
        if "(" not in asked.headers["User-Agent"]:
            return 403, "Please set a user agent"
        offset, limit, done = (int(query.get(name, 0)) for name in ("gsroffset", "gsrlimit", "excontinue"))
        pages = []
        for index, (url, title, text) in list(enumerate(hits))[offset : offset + limit]:
            page = {"pageid": 1000 - index, "title": title, "index": index + 1}
            page |= {} if done else {"fullurl": url}
            pages.insert(0, page | ({"extract": text} if done <= index - offset < done + extracts else {}))
        answer = {"query": {"pages": pages}} if pages else {}
        if done + extracts < len(pages):
            return 200, answer | {
                "continue": {"excontinue": done + extracts, "gsroffset": offset, "continue": "||info"}
            }
        if offset + limit < len(hits):
            answer["continue"] = {"gsroffset": offset + limit, "continue": "gsroffset||"}
        return 200, answer | {"batchcomplete": True}

    return respond


def brave(hits, headers=None):
    def respond(asked):
        if asked.headers["X-Subscription-Token"] != KEY:
            return 422, {"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}
        count, offset = int(asked.query["count"]), int(asked.query["offset"])
        if not (1 <= count <= 20 and 0 <= offset <= 9):
            return 422, {"error": {"code": "VALIDATION", "detail": "Out of range"}}
        page = hits[offset * count : (offset + 1) * count]
        answer = {"type": "search", "query": {"more_results_available": (offset + 1) * count < len(hits)}}
        if page:
            answer["web"] = {
                "results": [{"url": url, "title": title, "description": text} for url, title, text in page]
            }
        return 200, answer, headers

    return respond

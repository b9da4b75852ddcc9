"""A Holdpoint client that needs only the standard library. Copy it into your project."""

import http.client
import json
import os
import random
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid

POLL_SECONDS = 25


class HoldpointError(Exception):
    """`code` is the server's own, or "unreachable"."""

    def __init__(self, code, message, status=None):
        super().__init__(message)
        self.code = code
        self.status = status

    @property
    def transient(self):
        return self.code in ("unreachable", "rate_limited") or (self.status or 0) >= 500


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """urllib would hand the key to wherever a redirect points."""

    def redirect_request(self, *_):
        return None


class Holdpoint:
    def __init__(self, url=None, key=None, retry_for=30):
        self.url = (url or os.environ.get("HOLDPOINT_URL") or "http://127.0.0.1:4600").rstrip("/")
        self._key = (key or os.environ.get("HOLDPOINT_KEY", "")).strip()
        self._retry_for = retry_for
        self._opener = urllib.request.build_opener(_NoRedirect)

    def tools(self):
        return self._send("/tools")["tools"]

    def call(self, tool, args, key=None, **origin):
        """Submits a call and waits. `origin` takes reason, user, tenant, runId, context and expiresAfter."""
        first = self.submit(tool, args, key, **origin)
        return first if first["ended"] else {**first, **self.wait(first["id"])}

    def submit(self, tool, args, key=None, **origin):
        """The same key finds the same call, so a restarted program can simply ask again."""
        body = {"tool": tool, "args": args, **origin}
        headers = {"Idempotency-Key": urllib.parse.quote(key or str(uuid.uuid4()), safe=":/@ ")}
        return self._persist(lambda: self._send("/calls", body, headers), self._retry_for)

    def wait(self, call_id):
        """Waits through any outage until the call ends, or is approved for its caller to claim."""
        path = f"/calls/{urllib.parse.quote(call_id, safe='')}?wait={POLL_SECONDS}"
        while True:
            call = self._persist(lambda: self._send(path), float("inf"))
            if call["ended"] or (call["runBy"], call["status"]) == ("caller", "approved"):
                return call
            time.sleep(0.2)  # A server that is shutting down answers at once.

    def _persist(self, send, seconds):
        deadline, pause = time.monotonic() + seconds, 0.1
        while True:
            try:
                return send()
            except HoldpointError as error:
                if not error.transient or time.monotonic() >= deadline:
                    raise
            time.sleep(pause * random.uniform(0.5, 1))
            pause = min(pause * 2, 3)

    def _send(self, path, body=None, headers=None):
        request = urllib.request.Request(
            f"{self.url}/v1{path}",
            data=None if body is None else json.dumps(body, allow_nan=False).encode(),
            headers={"Authorization": f"Bearer {self._key}", "Content-Type": "application/json", **(headers or {})},
        )
        try:
            with self._opener.open(request, timeout=POLL_SECONDS + 30) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as reply:
            if reply.headers.get_content_type() != "application/problem+json":
                raise HoldpointError("unexpected_reply", f"{self.url} answered {reply.code}.", reply.code) from None
            problem = json.load(reply)
            raise HoldpointError(problem["code"], problem["detail"], reply.code) from None
        except (OSError, http.client.HTTPException) as error:
            raise HoldpointError("unreachable", f"Holdpoint cannot be reached at {self.url} ({error}).") from None

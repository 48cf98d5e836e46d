"""Clients that stall or vanish, faults of our own, and the types of the pages."""

import asyncio
import json
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import httpx

from domino_env import load_bot
from domino_env.server import app

HALF_AN_UPLOAD = b"POST /api/move HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"


def request(method, path, **options):
    served = app.make_app({"greedy": load_bot("greedy")}, origins=["http://game.test"])
    client = httpx.AsyncClient(transport=httpx.ASGITransport(served), base_url="http://localhost")
    return asyncio.run(client.request(method, path, **options))


def test_broken_uploads_neither_hold_up_a_shutdown_nor_log_a_traceback():
    command = [sys.executable, "-m", "domino_env", "serve", "--only", "--bot=greedy", "--port=0"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        url = server.stdout.readline().split()[-1]
        address = "127.0.0.1", urlsplit(url).port
        with socket.create_connection(address, 60) as stalled:
            stalled.sendall(HALF_AN_UPLOAD)
            with socket.create_connection(address) as aborted:
                aborted.sendall(HALF_AN_UPLOAD)
            assert httpx.get(f"{url}api/bots", timeout=60, trust_env=False).json() == ["greedy"]
            server.send_signal(signal.SIGINT)
            log = server.communicate(timeout=20)[1]
            head, _, body = stalled.makefile("rb").read().partition(b"\r\n\r\n")
    finally:
        server.kill()
    assert "Traceback" not in log
    assert head.startswith(b"HTTP/1.1 503")
    assert json.loads(body) == {"error": "the server is shutting down", "code": "shutting_down"}


def test_a_stalled_upload_is_given_up(monkeypatch):
    async def stalled():
        yield b"{"
        await asyncio.Event().wait()

    monkeypatch.setattr(app, "UPLOAD_SECONDS", 0.01)
    response = request("POST", "/api/move", content=stalled())
    assert (response.status_code, "did not arrive" in response.json()["error"]) == (408, True)
    assert (response.json()["code"], response.headers["connection"]) == ("timeout", "close")


def test_a_fault_of_ours_is_logged_and_answered_in_json(monkeypatch, caplog):
    monkeypatch.setattr(app, "_read_position", lambda _: 1 / 0)
    response = request("POST", "/api/move", headers={"Origin": "http://game.test"})
    assert response.status_code == 500
    told = "the server failed: its log has the cause"
    assert response.json() == {"error": told, "code": "server_failed"}
    assert response.headers["access-control-allow-origin"] == "http://game.test"
    assert "ZeroDivisionError" in caplog.text

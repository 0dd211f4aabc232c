"""Greedy continuation by llama.cpp itself, served on loopback from this process, for baselines."""

import http.client
import json
import os
import secrets
from functools import cached_property
from urllib.parse import urlsplit


class Llama:
    def __init__(self, model):
        self.model, self._key = model, secrets.token_hex()

    def complete(self, prompt, **options):
        connection = http.client.HTTPConnection(urlsplit(self._server.listening_address).netloc)
        body = json.dumps({"prompt": prompt, "temperature": 0, **options})
        connection.request("POST", "/completion", body, {"Authorization": f"Bearer {self._key}"})
        return json.load(connection.getresponse())

    @cached_property
    def _server(self):
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # idle threads must not slow the engine
        import xllamacpp

        params = xllamacpp.CommonParams()
        params.model.path, params.hostnames, params.port = str(self.model), ["127.0.0.1"], 0
        params.api_keys, params.n_ctx, params.ui, params.offline = [self._key], 4096, False, True
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = os.cpu_count() or 1
        params.verbosity = 0
        return xllamacpp.Server(params)

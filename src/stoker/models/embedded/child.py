"""The program that holds an embedded model. llama.cpp's server cannot be stopped, but a process can.

It reads one line of options, prints the server's address, and exits when its stdin closes, as it does
when the parent dies.
"""

import json
import os
import sys
import threading
from typing import Any

# A prefill can be cancelled only between batches, so small ones keep the next request's wait short.
_BATCH = 64
_PROMPT_CACHE_MB = 256


def main() -> None:
    options = json.loads(sys.stdin.buffer.readline())
    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    watcher.start()
    address_pipe = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever llama.cpp prints belongs in the log
    server = _serve(options)
    print(server.listening_address, file=address_pipe, flush=True)
    watcher.join()


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def _serve(options: dict[str, Any]) -> Any:
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # spinning threads crawl beside any busy process
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = options["path"]
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [options["key"]]
    params.ui, params.offline, params.endpoint_slots, params.cors_origins = False, True, False, ""
    params.verbosity, params.fit_params = 1, False
    params.n_ctx, params.cache_ram_mib = options["window"], _PROMPT_CACHE_MB
    params.embedding = options["embedding"]
    params.n_batch = params.n_ubatch = options["window"] if options["embedding"] else _BATCH
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = options["threads"]
    return xllamacpp.Server(params)


if __name__ == "__main__":
    main()

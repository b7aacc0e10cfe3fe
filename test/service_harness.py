"""Runs a command against a hetd of its own.

usage: service_harness.py HETD [OPTION...] -- COMMAND...

The command gets HET_DEVICE and HETD_PID. Unless it has killed the service, that
must then stop cleanly.
"""

import os
import signal
import subprocess
import sys
import tempfile


def main():
    split = sys.argv.index("--")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "socket")
        command = [*sys.argv[1:split], "--socket", path]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as service:
            try:
                assert service.stdout.readline().startswith(b"hetd: listening")
                extra = {"HET_DEVICE": f"unix:{path}", "HETD_PID": str(service.pid)}
                status = subprocess.call(sys.argv[split + 1 :], env=os.environ | extra)
            finally:
                service.terminate()
        if service.returncode != -signal.SIGKILL:
            assert service.returncode == 0, f"hetd ended with {service.returncode}"
            assert not os.path.exists(path)
    return status


sys.exit(main())

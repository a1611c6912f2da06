"""A Ray cluster on this machine alone, until Ctrl-C:  python cluster_configs/one_machine.py

It listens on loopback only, and asks for the token in ~/.ray/auth_token, which it makes if there is none.
Arguments go on to `ray start`, as in --num-cpus=4 --dashboard-port=8266.
"""

import os
import secrets
import sys
import sysconfig

from mbsplit.files import PRIVATE, replacing
from mbsplit.running.private import private_environment, private_folder
from mbsplit.running.tokens import find_token, token_file
from mbsplit.service.head import jobs_folder


def new_token() -> str:
    token = secrets.token_hex(32)
    token_file().parent.mkdir(parents=True, exist_ok=True)
    with replacing(token_file(), PRIVATE) as draft:
        draft.write_text(token)
    return token


def main() -> None:
    environment = os.environ | private_environment(find_token() or new_token(), private_folder())
    environment["MBSPLIT_JOBS_DIR"] = str(jobs_folder())  # In the user's own home, and not in Ray's temporary one.
    # A job runs whichever `python` is first on the path.
    environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    start = ["ray", "start", "--head", "--block", "--dashboard-host=127.0.0.1", "--disable-usage-stats"]
    os.execvpe("ray", [*start, *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()

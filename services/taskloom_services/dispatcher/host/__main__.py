"""A host's process. Its arguments are its folder and its listening socket."""

import os
import sys

if __name__ == "__main__":
    # As an orphan it is missed by whoever kills the dispatcher's process tree.
    if os.fork():
        os._exit(0)

    from taskloom_services.dispatcher.host.server import main

    main(sys.argv[1], int(sys.argv[2]))
    # A thread may still be waiting for a gateway that is down.
    os._exit(0)

import os
import sys

if __name__ == "__main__":
    # `python -m` puts the working directory first, where the linted project could stand in for any module.
    if sys.path[0] in ("", os.getcwd()):
        del sys.path[0]
    from promptlint.cli.main import main

    main()

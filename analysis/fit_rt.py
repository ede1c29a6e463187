"""The same as `refgame fit-rt`. Example: python analysis/fit_rt.py EXPORT"""

import sys

from refgame.cli import main

if __name__ == "__main__":
    main(["fit-rt", *sys.argv[1:]])

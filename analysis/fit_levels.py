"""The same as `refgame fit-levels`. Example: python analysis/fit_levels.py EXPORT"""

import sys

from refgame.cli import main

if __name__ == "__main__":
    main(["fit-levels", *sys.argv[1:]])

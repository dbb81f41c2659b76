"""`python -m augwise`, for where pip's scripts are not on the PATH."""

from augwise.cli import main

if __name__ == "__main__":  # A spawned worker imports this module too.
    main()

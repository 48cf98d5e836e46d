"""`python -m domino_env` is the `domino-env` command."""

from domino_env.cli import main

if __name__ == "__main__":
    main()

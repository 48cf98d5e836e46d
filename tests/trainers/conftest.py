import importlib.util

# These need training/requirements.txt, which `make test-trainers` installs apart from the rest.
collect_ignore_glob = [] if importlib.util.find_spec("ray") else ["*"]

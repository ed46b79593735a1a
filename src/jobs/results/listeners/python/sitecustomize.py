# Every Python process of a gate loads this through PYTHONPATH, so any version of Python must be able to parse it. It
# adds a plugin when pytest is imported. Naming the plugin in PYTEST_PLUGINS would crash a command that sets its own
# PYTHONPATH, and --junitxml would replace the project's report.
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
LISTENERS = os.path.dirname(HERE)
# The entry is spelt this way where PYTHONPATH was not set. It then stands for no text, so that "src:$PYTHONPATH" still
# ends in an empty entry, which means the current folder.
IN_PLACE_OF_NOTHING = HERE + "/."


def withdraw():
    """Takes crew's listening out of the environment, so that tests and their children see it as the user set it."""
    env = os.environ
    option = '--require "%s/preload.cjs"' % LISTENERS
    if env.get("NODE_OPTIONS") == option:
        del env["NODE_OPTIONS"]
    elif "NODE_OPTIONS" in env:
        env["NODE_OPTIONS"] = env["NODE_OPTIONS"].replace(option + " ", "").replace(" " + option, "")
    for name in ("PATH", "PYTHONPATH"):
        entries = ["" if entry == IN_PLACE_OF_NOTHING else entry for entry in env.get(name, "").split(":")]
        value = ":".join(entry for entry in entries if not entry.startswith(LISTENERS + "/"))
        if value:
            env[name] = value
        else:
            env.pop(name, None)
    env.pop("CREW_TEST_REPORTS", None)
    env.pop("CREW_TEST_PARENTS", None)


class Watcher(object):
    """Sees each import, and finds only the plugin."""

    def __init__(self):
        self.settings = dict(os.environ)
        self.added = False

    def find_spec(self, name, path=None, target=None):
        if name == "crew_pytest":
            from importlib.util import spec_from_file_location

            spec = spec_from_file_location(name, os.path.join(HERE, "crew_pytest.py"))
            spec.loader_state = (self.settings, withdraw)
            return spec
        if name == "unittest" and "_pytest" not in sys.modules:
            withdraw()
        config = sys.modules.get("_pytest.config")
        if not self.added and hasattr(config, "get_config") and hasattr(config, "default_plugins"):
            self.added = True
            config.default_plugins = tuple(config.default_plugins) + ("crew_pytest",)
        return None


def step_aside():
    entries = os.environ.get("PYTHONPATH", "").split(":")
    stand_in = [os.getcwd()] if len(entries) > 1 and IN_PLACE_OF_NOTHING in entries else []
    if HERE in sys.path:
        at = sys.path.index(HERE)
        sys.path[at : at + 1] = stand_in
    # The project or the system may have a module of this name too.
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError as error:
        if "sitecustomize" not in str(error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


if sys.version_info >= (3, 6) and "CREW_TEST_REPORTS" in os.environ:
    sys.meta_path.insert(0, Watcher())
step_aside()

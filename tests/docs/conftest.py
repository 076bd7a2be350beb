from cli.conftest import cli, program_in
from plugin.conftest import gegl, gegl_module

__all__ = ["cli", "gegl", "gegl_module", "program_in"]

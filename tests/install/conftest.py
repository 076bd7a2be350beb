from plugin.conftest import gegl, gegl_module

__all__ = ["gegl", "gegl_module"]

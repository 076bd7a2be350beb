"""Runs inside GIMP 3, on the cases that test_gimp3.py lists in cases.json."""

import json
from pathlib import Path

from gi.repository import Gegl, Gimp, Gio

UNATTENDED = Gimp.RunMode.NONINTERACTIVE


def load(name):
    image = Gimp.file_load(UNATTENDED, Gio.File.new_for_path(name))
    return image, image.get_layers()[0]


def dump(layer, name):
    """The samples as GIMP holds them, without an exporter in between."""
    box = Gegl.Rectangle.new(0, 0, layer.get_width(), layer.get_height())
    Path(name).write_bytes(layer.get_buffer().get(box, 1, None, Gegl.AbyssPolicy.NONE))


def new_filter(layer, operation, properties=""):
    effect = Gimp.DrawableFilter.new(layer, operation, "")
    config = effect.get_config()
    for name, value in (word.split("=") for word in properties.split()):
        config.set_property(name, type(config.get_property(name))(value))
    effect.update()
    return effect


def merge(name, operation, properties):
    _, layer = load(f"{name}.tif")
    effect = new_filter(layer, operation, properties)
    if operation == "sparsehist:match":
        effect.set_aux_input("aux", load(f"{name}-reference.tif")[1])
        effect.update()
    layer.merge_filter(effect)
    dump(layer, f"{name}.merged")


def keep_in_xcf(name, result, *filters):
    image, layer = load(f"{name}.tif")
    for each in filters:
        layer.append_filter(new_filter(layer, *each))
    Gimp.file_save(UNATTENDED, image, Gio.File.new_for_path(f"{result}.xcf"))
    image.delete()
    reopen(result)


def reopen(name):
    _, layer = load(f"{name}.xcf")
    dump(layer, f"{name}.beneath")
    layer.merge_filters()
    dump(layer, f"{name}.reloaded")


Gegl.init(None)
cases = json.loads(Path("cases.json").read_text())
for case, (operation, properties) in cases.items():
    merge(case, operation, properties)
    if operation != "sparsehist:match":
        keep_in_xcf(case, case, (operation, properties))
keep_in_xcf(
    "many-tiles",
    "stacked",
    ("gegl:invert-linear",),
    ("gegl:invert-linear",),
    ("sparsehist:stretch",),
)
reopen("filters")
